"""The form for "Check my numbers"."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import streamlit as st

from lsq.app.fit.method_controls import COSTS
from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.base import MAX_STEPS, Array, InputError
from lsq.data.table import Kind, Table
from lsq.data.typed import split_values, typed_number
from lsq.messages import listing
from lsq.model.model import Model
from lsq.present import markup
from lsq.project.page_settings import Study
from lsq.solve.descent.gradient_descent import CostConvention
from lsq.teach.homework.check_homework import MOST_FEATURES, check_numbers
from lsq.teach.homework.feedback import SCALINGS, Feedback, feedback
from lsq.teach.homework.replay import Loop, Scaler, Scaling
from lsq.wording import count, quoted

_Y_SCALINGS = {kind: re.sub(r"\bx\b", "y", label) for kind, label in SCALINGS.items()}


def _columns(model: Model) -> tuple[list[str], tuple[Array, ...], Array] | None:
    """The features' names, their raw columns and y, if the model is one that a first loop fits."""
    spec, is_numeric = (
        model.spec,
        all(one.column.kind is Kind.NUMBER and not one.log for one in (model.target, *model.features)),
    )
    if not (
        is_numeric
        and model.is_linear
        and spec.degree == 1
        and spec.intercept
        and not spec.ridge
        and model.weights is None
    ):
        return None
    return [feature.name for feature in model.features], model.inputs, model.y


@dataclass
class _Reader:
    """Reads the boxes, and keeps a note of each value that could have been understood in another way."""

    table: Table
    study: Study
    notes: list[str] = field(default_factory=list)

    def digits(self, name: str, size: int = 1, finite: bool = True, or_one: bool = False) -> list[Decimal]:
        label = quoted(Study.declared()[name].label)
        try:
            # A printed list or array may be pasted as it is.
            parts = split_values(getattr(self.study, name).strip().strip("[]"))
            found = [typed_number(part, self.table, finite=finite) for part in parts]
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        self.notes += [one.note for one in found if one.note]
        if len(found) != size and not (or_one and len(found) == 1):
            wanted = "one number" if size == 1 else f"{size} numbers, one for each feature, with ; between them"
            raise InputError(f"{label} needs {wanted}. It has {len(found)}.")
        return [one.digits for one in found] * (1 if len(found) == size else size)

    def values(self, name: str, size: int = 1, empty: float | None = None) -> tuple[float, ...]:
        if empty is not None and not getattr(self.study, name).strip():
            return (empty,) * size
        return tuple(map(float, self.digits(name, size, or_one=True)))

    def scaler(self, kind: Scaling, name: str, size: int) -> Scaler:
        if kind is not Scaling.DIVISOR:
            return Scaler(kind)
        divisors = self.values(name, size)
        return Scaler(kind, divisors[:1] if len(set(divisors)) == 1 else divisors)

    def loop(self, rate: float, steps: int, cost: CostConvention, features: int) -> Loop:
        return Loop(
            self.values("my_rate", empty=rate)[0],
            steps,
            cost,
            self.scaler(self.study.my_scaling, "my_divisor", features),
            self.scaler(self.study.my_y_scaling, "my_y_divisor", 1),
            self.values("my_first_intercept", empty=0) + self.values("my_first_slope", features, empty=0),
        )


def check_my_numbers(state: Session) -> None:
    model, study = state.run.model, state.project.study
    columns = _columns(model)
    if columns is None or not 1 <= len(columns[0]) <= MOST_FEATURES:
        text.callout(
            "note",
            f"This checks a plain linear model: choose up to {MOST_FEATURES} numeric features at degree 1, "
            "with an intercept, and no logarithms, weights or ridge.",
        )
        return
    names, x, y = columns
    rate, steps = _rate_and_steps(state)
    cost = study.my_cost or state.project.descent.cost
    text.paragraph(
        f"Type what your own batch gradient descent printed for these {count(len(y), 'row')}, "
        "with 6 or more digits. We look for the slips that give the same numbers."
    )
    _form(state, names, rate, steps, cost)
    if not (study.my_slope.strip() and study.my_intercept.strip()):
        return
    reader = _Reader(state.run.table, study)
    try:
        typed = reader.digits("my_intercept", finite=False) + reader.digits("my_slope", len(names), finite=False)
        loop = reader.loop(rate, steps, cost, len(names))
        key = (model, [*map(str, typed)], loop)  # as Decimals, 1.5 would equal 1.500
        found = state.cached("check", key, lambda: feedback(check_numbers(np.array(x).T, y, typed, loop)))
    except InputError as error:
        text.notes(reader.notes)
        text.callout("error", error)
        return
    text.notes(reader.notes)
    _show(found, names, steps)


def _rate_and_steps(state: Session) -> tuple[float, int]:
    """The Fit page's rate, and the student's steps or else the Fit page's."""
    descent, study = state.project.descent, state.project.study
    rate, steps = descent.rate, study.my_steps or descent.steps
    if steps is None or (rate is None and not study.my_rate):
        fit = state.run.fit_by(descent)
        rate, steps = fit.rate, int(fit.descent[1].steps[-1]) if steps is None else steps
    return rate or 0.0, max(steps, 1)


def _form(state: Session, names: list[str], rate: float, steps: int, cost: CostConvention) -> None:
    study, is_line = state.project.study, len(names) == 1
    with st.container(horizontal=True):
        inputs.text("my_slope", "" if is_line else "Your slopes", width=170 if is_line else 400)
        inputs.text("my_intercept", width=170)
    if not is_line:
        text.caption(f"The slopes of {listing(map(quoted, names), MOST_FEATURES)}, in that order, with ; between them.")
    with st.container(horizontal=True):
        shown = study.my_rate or inputs.spell_number(rate)
        inputs.text_box("Your rate", "my_rate", shown, lambda typed: state.change(my_rate=typed.strip()), width=130)
        binding = inputs.binding("my_steps", steps, lambda own: state.change(my_steps=own))
        st.number_input("Your steps", 1, MAX_STEPS, steps, width=140, **binding)
        inputs.select_box("Your cost", "my_cost", cost, lambda own: state.change(my_cost=own), COSTS, width=240)
        inputs.select("my_scaling", SCALINGS, width=320)
        if study.my_scaling is Scaling.DIVISOR:
            inputs.text("my_divisor", width=130, help=None if is_line else "One number for all, or one for each.")
    with st.expander("If you scaled y, or did not start from 0"), st.container(horizontal=True):
        inputs.select("my_y_scaling", _Y_SCALINGS, width=320)
        if study.my_y_scaling is Scaling.DIVISOR:
            inputs.text("my_y_divisor", width=130)
        inputs.text("my_first_slope", width=170, help="As your code sets it. One number for all, or one for each.")
        inputs.text("my_first_intercept", width=170)


def _show(found: Feedback, names: list[str], steps: int) -> None:
    text.callout(found.tone, found.text, found.title)
    text.callout("warning", found.rate)
    if found.explanations:
        st.html(markup.table(["What gives these numbers", "What to do"], found.explanations, numeric=False))
    if found.next_run:
        text.callout("note", found.next_run, "To tell them apart:")
    if found.right:
        slopes = ["slope"] if len(names) == 1 else [f"slope of {name}" for name in names]
        rows = [[form, *values[1:].tolist(), float(values[0])] for form, values in found.right]
        st.html(markup.table([f"A right loop after {count(steps, 'step')}", *slopes, "intercept"], rows, digits=8))
