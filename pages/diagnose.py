import streamlit as st

from lsq.app.diagnose import derived_and_test, exclusions
from lsq.app.fit import method_controls
from lsq.app.session.session import session
from lsq.app.widgets import text
from lsq.present import markup
from lsq.stats.findings import findings

state = session()
method_controls.heading("Diagnose", state)
model, inference = state.run.model, state.run.inference
method_controls.missing_errors(state)
with st.container():
    for warning in model.warnings:
        text.callout("warning", warning)

st.html(markup.answer(inference))
derived_and_test.derived(state)
st.html(markup.findings_list(inference))
with st.container():
    is_curved = any(finding.kind == "curvature" for finding in findings(state.run.fit).found)
    if (
        is_curved
        and model.axis is not None
        and st.button("Which curve?", on_click=lambda: state.change(which_curve=True))
    ):
        st.switch_page("pages/compare.py")
exclusions.charts(state)
with st.container():
    exclusions.what_changed(state)

st.subheader("The statistics", anchor=False)
method_controls.uncertainty(state)
st.html(markup.term_table(inference))
st.html(markup.model_table(inference))

derived_and_test.errors(state)
