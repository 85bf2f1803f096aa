"""The method and its settings."""

import streamlit as st

from lsq.base import MAX_STEPS
from lsq.solvers.descent import TEXTBOOK
from lsq.solvers.losses import Cost, LossName
from lsq.solvers.methods import ONLY_SQUARED, Method
from lsq.solvers.optimizers import OptimizerName
from lsq.solvers.result import Status
from lsq.teach.landscape import chosen_axes
from lsq.ui import text
from lsq.ui.links import LEVELS
from lsq.ui.state import Session
from lsq.ui.widgets import bound, setting
from lsq.wording import listing

COSTS = {Cost.MSE: "1/m (mean squared error)", Cost.HALF_MSE: "1/2m (half of it)"}


def toolbar(state: Session) -> None:
    method, descent = state.settings.view.method, state.settings.descent
    methods = [choice for choice in Method if choice is not Method.RLS or choice is method]
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center"):
        setting(
            st.segmented_control,
            "Method",
            "view",
            "method",
            options=methods,
            required=True,
            format_func=lambda choice: choice.label,
            label_visibility="collapsed",
        )
        if method is Method.GD:
            why = "Descend on standardised features. The coefficients are still given in the file's units."
            setting(st.toggle, "Scale features", "descent", "scale", help=why)
            setting(
                st.number_input,
                "Steps",
                "descent",
                "steps",
                min_value=0,
                max_value=MAX_STEPS,
                value=None,
                placeholder="until converged",
                width=185,
            )
            why = "Raw features, start at (0, 0), rate 0.0001, 10 steps"
            st.button("Textbook", on_click=state.use, args=(TEXTBOOK,), help=why)
        elif method is Method.RLS:
            setting(
                st.number_input,
                "Forgetting",
                "recursive",
                "forgetting",
                min_value=1e-9,
                max_value=1.0,
                step=0.01,
                format="%g",
                width=185,
            )
        with st.popover("More", key="more"):
            _more(state)
    with st.container():
        if method is not Method.GD and descent.loss is not LossName.SQUARED:
            text.callout("note", f"{ONLY_SQUARED}. This is the fit for squared loss.")


def _more(state: Session) -> None:
    method, descent = state.settings.view.method, state.settings.descent
    left, right = st.container(width=460).columns(2)
    with left:
        setting(st.selectbox, "Loss", "descent", "loss", options=list(LossName), format_func=str.capitalize)
    if method is Method.GD:
        with left:
            setting(
                st.number_input,
                "Rows in each step",
                "descent",
                "batch_size",
                min_value=1,
                value=None,
                placeholder="all",
                help="1 is stochastic descent; a few dozen is mini-batch.",
            )
            setting(st.selectbox, "Cost", "descent", "cost", options=list(Cost), format_func=COSTS.get)
            setting(st.toggle, "Let the rate decay", "descent", "decay")
        with right:
            setting(
                st.selectbox,
                "Optimizer",
                "descent",
                "optimizer",
                options=list(OptimizerName),
                format_func=str.capitalize,
            )
            setting(
                st.number_input,
                "Shuffle seed",
                "descent",
                "seed",
                min_value=0,
                max_value=2**32 - 1,
                disabled=descent.batch_size is None,
            )
            _start(state)
    with right:
        bound(
            st.toggle,
            "Recursive least squares",
            "recursive",
            method is Method.RLS,
            lambda on: state.change("view", method=Method.RLS if on else Method.GD),
            help="Take in the rows one at a time, and optionally forget the older ones.",
        )
    if state.problem.size > 2:
        names = state.problem.names
        axes = [names[axis or 0] for axis in chosen_axes(state.problem, state.settings.view.axes)]
        with left:
            bound(
                st.selectbox,
                "Map: across",
                "across",
                axes[0],
                lambda name: _use_axes(state, name, axes[1], axes),
                options=names,
            )
        with right:
            bound(
                st.selectbox,
                "Map: up",
                "up",
                axes[1],
                lambda name: _use_axes(state, axes[0], name, axes),
                options=names,
            )


def _use_axes(state: Session, across: str, up: str, before: list[str]) -> None:
    state.change("view", axes=(across, up) if across != up else tuple(reversed(before)))


def _start(state: Session) -> None:
    names = state.problem.names

    def use(typed: str) -> None:
        try:
            start = tuple(float(part) for part in typed.strip("() ").replace("−", "-").replace(",", " ").split())
        except ValueError:
            start = None
        if start is None or len(start) not in (0, len(names)):
            state.complaint = f"The start needs one number each for {listing(names)}, separated by commas."
        else:
            state.change("descent", start=start or None)

    shown = ", ".join(f"{value:.6g}" for value in state.settings.descent.start or ())
    why = "The coefficients to start from, in the file's units, intercept first. Or click the contour map."
    bound(st.text_input, "Start", "start", shown, use, placeholder="automatic", help=why)


def heading(title: str, state: Session) -> None:
    """With the fit that the page is about, and the rows that it left out."""
    st.header(title, anchor=False)
    fit, rows = state.fit, state.problem.rows
    left_out = f" {rows.summary()}" if rows.left_out_count else ""
    trouble = "" if fit.status is Status.OK else f" {fit.verdict.headline}"
    text.caption(
        f"{state.settings.view.method.label}: {fit.equation}.{trouble} Rows used: {fit.rows_used:,}.{left_out}"
    )


def uncertainty(state: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        setting(
            st.segmented_control, "Level", "view", "level", options=LEVELS, format_func="{:.0%}".format, required=True
        )
        why = "Errors that stay right when the scatter is larger for some rows than for others."
        setting(st.toggle, "Robust errors (HC3)", "view", "robust", help=why)
    if state.settings.view.robust and not state.inference.std_errors[0] >= 0:
        text.callout("note", "Robust errors are undefined here, because one row alone determines a coefficient.")
