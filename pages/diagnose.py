import streamlit as st

from lsq.stats.findings import findings
from lsq.ui import controls, excluding, judging, text
from lsq.ui.state import session
from lsq.views import markup

state = session()
controls.heading("Diagnose", state)
problem, inference = state.problem, state.inference
controls.missing_errors(state)
with st.container():
    for warning in problem.warnings:
        text.callout("warning", warning)

st.html(markup.answer(inference))
judging.derived(state)
st.html(markup.findings_list(inference))
with st.container():
    is_curved = any(finding.kind == "curvature" for finding in findings(state.fit).found)
    if (
        is_curved
        and problem.axis is not None
        and st.button("Which curve?", on_click=lambda: state.change(which_curve=True))
    ):
        st.switch_page("pages/compare.py")
excluding.charts(state)
with st.container():
    excluding.what_changed(state)

st.subheader("The statistics", anchor=False)
controls.uncertainty(state)
st.html(markup.term_table(inference))
st.html(markup.model_table(inference))

judging.errors(state)
