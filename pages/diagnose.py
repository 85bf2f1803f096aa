import streamlit as st

from lsq.stats.findings import errors_by_degree
from lsq.ui import controls, excluding, text
from lsq.ui.state import session
from lsq.views import markup
from lsq.views.diagnostics import degree_chart

state = session()
controls.heading("Diagnose", state)
problem, inference = state.problem, state.inference
controls.missing_errors(state)
with st.container():
    for warning in problem.warnings:
        text.callout("warning", warning)

st.html(markup.answer(inference))
st.html(markup.findings_list(inference))
excluding.charts(state)
with st.container():
    excluding.what_changed(state)

st.subheader("The statistics", anchor=False)
controls.uncertainty(state)
st.html(markup.term_table(inference))
st.html(markup.model_table(inference))

if problem.model.degree > 1:
    st.subheader("Is the degree right?", anchor=False)
    errors = state.derive("degrees", problem, lambda: errors_by_degree(problem))
    text.chart(degree_chart(errors, problem.model.degree))
    if errors["leave_one_out"].notna().any():
        best = errors["degree"][errors["leave_one_out"].idxmin()]
        text.caption(
            "Training error always falls. Leave-one-out error predicts each row from the others, so it rises "
            f"once the curve follows noise. Here it is lowest at degree {best}."
        )
