import streamlit as st

from lsq.ui import controls, live, text
from lsq.ui.state import session
from lsq.views import markup

state = session()
controls.toolbar(state)
fit = state.fit
with st.container():
    # Above the views, since these change how the line should be read.
    for warning in fit.problem.warnings:
        text.callout("warning", warning)
live.show(state)

st.subheader("Coefficients", anchor=False)
st.html(markup.table(["term", "in the file's units"], zip(fit.terms, fit.coefficients, strict=True), 15), width=520)
text.notes(note for note in fit.notes if note not in (str(fit.verdict), *fit.problem.warnings))
