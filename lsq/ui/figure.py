"""The Export page's figure, and the controls for its look."""

from functools import partial

import streamlit as st

from lsq.base import InputError
from lsq.export.figure import figure
from lsq.export.presentation import Chart
from lsq.stats.prediction import Predictions
from lsq.ui import downloads, text, widgets
from lsq.ui.state import Session
from lsq.views.plotted import axis_of

_CHARTS = {
    Chart.FIT: "Data and fit",
    Chart.COST: "Cost by step",
    Chart.MAP: "Cost from above",
    Chart.SURFACE: "Cost surface",
}


def show(state: Session, predictions: Predictions | None) -> None:
    inference, style, axes = state.inference, state.project.presentation, state.project.view.axes
    draw = partial(figure, inference, style, new=predictions, axes=axes)
    picture, choices = st.columns([3, 2], gap="medium")
    with choices:
        widgets.select("chart", _CHARTS)
        with st.container():
            if style.chart is Chart.FIT:
                _look(state)
        with st.container(horizontal=True):
            downloads.button("SVG", f"{style.chart}.svg", partial(draw, "svg"))
            downloads.button("PNG, 300 dpi", f"{style.chart}.png", partial(draw, "png"))
    with picture:
        try:
            key = inference.fit, inference.asked, style, predictions, axes
            st.image(
                state.derive("figure", key, partial(draw, "svg")).decode(), width="stretch", alt=_CHARTS[style.chart]
            )
        except InputError as error:
            text.callout("error", error)


def _look(state: Session) -> None:
    axis = axis_of(state.problem)
    widgets.text("heading")
    with st.container(horizontal=True):
        widgets.text("x_label", placeholder=axis.column.label if axis else "")
        widgets.text("y_label", placeholder=state.problem.target.column.label if axis else "")
    with st.container(horizontal=True):
        for name in ("equation", "bands", "residuals", *([] if axis and axis.is_time else ["log_x"]), "log_y"):
            widgets.toggle(name)
