import streamlit as st

from lsq.app.fit import live_views, method_controls
from lsq.app.session.session import session
from lsq.app.widgets import text
from lsq.messages import say
from lsq.present import markup
from lsq.present.charts.distance_charts import can_compare_distances, distance_charts
from lsq.present.charts.fit_charts import fit_chart
from lsq.present.summary.text_tables import coefficient_table
from lsq.solve.curve_space import why_no_surface

state = session()
method_controls.toolbar(state)
summary = state.summary
fit, model, says = summary.fit, summary.model, summary.says
with st.container():
    # Above the views, since these change how the line should be read.
    for warning in model.warnings:
        text.callout("warning", warning)
if why_no_surface(model):
    text.notes(says.verdict)
    text.chart(fit_chart(state.answerable_summary()[0], state.project.presentation.log_x))
else:
    live_views.show(state)
if fit.moved and can_compare_distances(model):
    for place, chart in zip(st.columns(2), distance_charts(model, fit.moved), strict=True):
        with place:
            text.chart(chart)
st.subheader(say("Parameters") if model.spec.curve else say("Coefficients"), anchor=False)
if model.spec.by:
    st.html(markup.answer(summary))
st.html(f'<div class="lsq-narrow">{markup.text_table(coefficient_table(summary))}</div>')
text.notes([*([] if model.spec.by else says.about_held_out_rows), *says.about_r_squared, *model.notes])
text.notes([] if fit.why_no_errors else says.about_errors)
