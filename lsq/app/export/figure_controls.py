"""The Export page's figure, and the controls for its look."""

from functools import partial

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import downloads, inputs, text
from lsq.base import InputError
from lsq.present.files.figure import figure
from lsq.present.summary.series import axis_of
from lsq.project.presentation import Chart
from lsq.stats.prediction import Predictions

_CHARTS = {
    Chart.FIT: "Data and fit",
    Chart.COST: "Cost by step",
    Chart.MAP: "Cost from above",
    Chart.SURFACE: "Cost surface",
}


def show(state: Session, predictions: Predictions | None) -> None:
    inference, style, axes = state.run.inference, state.project.presentation, state.project.view.axes
    draw = partial(figure, inference, style, new=predictions, axes=axes)
    picture, choices = st.columns([3, 2], gap="medium")
    with choices:
        inputs.select("chart", _CHARTS)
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
                state.cached("figure", key, partial(draw, "svg")).decode(), width="stretch", alt=_CHARTS[style.chart]
            )
        except InputError as error:
            text.callout("error", error)


def _look(state: Session) -> None:
    axis = axis_of(state.run.model)
    inputs.text("heading")
    with st.container(horizontal=True):
        inputs.text("x_label", placeholder=axis.column.label if axis else "")
        inputs.text("y_label", placeholder=state.run.model.target.column.label if axis else "")
    with st.container(horizontal=True):
        for name in ("equation", "bands", "residuals", *([] if axis and axis.is_time else ["log_x"]), "log_y"):
            inputs.toggle(name)
