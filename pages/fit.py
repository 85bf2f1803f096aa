import streamlit as st

from lsq.app.fit import live_views, method_controls
from lsq.app.session.session import session
from lsq.app.widgets import text
from lsq.present import markup
from lsq.teach.fixes import raw_warning

state = session()
method_controls.toolbar(state)
fit, inference = state.run.fit, state.run.inference
with st.container():
    # Above the views, since these change how the line should be read.
    for warning in fit.model.warnings:
        text.callout("warning", warning)
    if state.project.view.typed_rate:
        text.callout("note", raw_warning(state.project.descent, fit))
live_views.show(state)
st.subheader("Coefficients" if fit.model.is_linear else "Parameters", anchor=False)
st.html(markup.coefficients(inference))
notes = [*fit.notes, *([] if fit.why_no_errors else inference.notes)]
text.notes(note for note in notes if note not in (str(fit.verdict), *fit.model.warnings))
