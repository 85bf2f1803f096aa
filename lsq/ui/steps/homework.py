"""The form for "Check my numbers"."""

import streamlit as st

from lsq.base import MAX_STEPS, InputError
from lsq.teach.slips import check_numbers, read_claim
from lsq.ui import text, widgets
from lsq.ui.controls import COSTS
from lsq.ui.state import Session
from lsq.wording import count, number


def check_my_numbers(state: Session) -> None:
    problem, descent = state.problem, state.project.descent
    if not (problem.basis.line_feature and problem.basis.intercept and problem.weights is None):
        text.callout(
            "note", "This checks a straight line: choose one numeric feature, with an intercept and no weights."
        )
        return
    text.say("Type what your own batch gradient descent printed for this data. If it is wrong, we look for the slip.")
    study = state.project.study
    slope, intercept, steps, cost = study.my_slope, study.my_intercept, study.my_steps, study.my_cost or descent.cost
    rate = study.my_rate or f"{descent.rate or 0.0001:g}"
    with st.container(horizontal=True):
        widgets.text("my_slope", width=170)
        widgets.text("my_intercept", width=170)
        widgets.text_box("Your rate", "my_rate", rate, lambda typed: state.change(my_rate=typed), width=130)
        widgets.whole_number("my_steps", 1, MAX_STEPS, width=140)
    with st.container(horizontal=True):
        widgets.select_box("Your cost", "my_cost", cost, lambda own: state.change(my_cost=own), COSTS, width=250)
        widgets.text("my_first_slope", width=170)
        widgets.text("my_first_intercept", width=170)
    if not (slope and intercept):
        return
    try:
        start = widgets.read_number(study.my_first_slope or "0"), widgets.read_number(study.my_first_intercept or "0")
        given = ((slope, intercept), float(read_claim(rate)), steps, cost, start)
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
