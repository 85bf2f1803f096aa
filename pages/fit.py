import streamlit as st

from lsq.teach.fixes import raw_warning
from lsq.ui import controls, live, text
from lsq.ui.state import session
from lsq.views import markup

state = session()
controls.toolbar(state)
fit, inference = state.fit, state.inference
with st.container():
    # Above the views, since these change how the line should be read.
    for warning in fit.problem.warnings:
        text.callout("warning", warning)
    if state.project.view.typed_rate:
        text.callout("note", raw_warning(state.project.descent, fit))
live.show(state)
st.subheader("Coefficients" if fit.problem.is_linear else "Parameters", anchor=False)
st.html(markup.coefficients(inference))
notes = [*fit.notes, *([] if fit.why_no_errors else inference.notes)]
text.notes(note for note in notes if note not in (str(fit.verdict), *fit.problem.warnings))
