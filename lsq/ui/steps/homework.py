"""The form for "Check my numbers"."""

import streamlit as st

from lsq.base import MAX_STEPS, InputError
from lsq.solvers.losses import Cost
from lsq.teach.slips import check_numbers, read_claim
from lsq.ui import text
from lsq.ui.controls import COSTS
from lsq.ui.state import Session
from lsq.ui.widgets import remembered
from lsq.wording import count, number


def check_my_numbers(state: Session) -> None:
    problem, descent = state.problem, state.settings.descent
    if not (problem.basis.line_feature and problem.basis.intercept and problem.weights is None):
        text.callout(
            "note", "This checks a straight line: choose one numeric feature, with an intercept and no weights."
        )
        return
    text.say("Type what your own batch gradient descent printed for this data. If it is wrong, we look for the slip.")
    with st.container(horizontal=True):
        slope = remembered(st.text_input, "Your slope", "my-slope", "", width=170)
        intercept = remembered(st.text_input, "Your intercept", "my-intercept", "", width=170)
        rate = remembered(st.text_input, "Your rate", "my-rate", f"{descent.rate or 0.0001:g}", width=130)
        steps = remembered(st.number_input, "Your steps", "my-steps", 1, min_value=1, max_value=MAX_STEPS, width=140)
    with st.container(horizontal=True):
        cost = remembered(
            st.selectbox, "Your cost", "my-cost", descent.cost, options=list(Cost), format_func=COSTS.get, width=250
        )
        first_slope = remembered(st.number_input, "Starting slope", "my-start-slope", 0.0, format="%g", width=170)
        first_intercept = remembered(
            st.number_input, "Starting intercept", "my-start-intercept", 0.0, format="%g", width=170
        )
    if not (slope and intercept):
        return
    try:
        given = ((slope, intercept), float(read_claim(rate)), steps, cost, (first_slope, first_intercept))
        check = state.derive("check", (problem, given), lambda: check_numbers(problem.inputs[0], problem.y, *given))
    except InputError as error:
        text.callout("error", str(error))
        return

    if check.overflows:
        limit = number(check.limit, 6)
        ours = f"At this rate the steps grow until they overflow. Keep it under {limit}, or scale the feature."
    else:
        right = [number(value, 8) for value in check.expected]
        ours = f"After {count(steps, 'step')} the slope is {right[0]} and the intercept {right[1]}."
        if float(read_claim(rate)) > check.limit:
            ours += f" This rate will diverge on the raw feature: the limit is {number(check.limit, 6)}."
    if check.correct:
        text.callout("warning" if check.overflows else "good", ours, check.correct)
        return
    for slip in check.slips:
        text.callout("warning", slip, "Your numbers match this:" if len(check.slips) == 1 else "One possibility:")
    text.callout(
        "note" if check.slips else "error", ours, "" if check.slips else "No slip that we know gives these numbers."
    )
