"""The sidebar's controls for the model."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.base import MAX_DEGREE, InputError
from lsq.data.table import Kind
from lsq.messages import listing
from lsq.model.build import MOST_GROUPS
from lsq.model.curve_model import as_curve
from lsq.model.named_curves import NAMED_CURVES
from lsq.model.spec import Weighting
from lsq.model.table_formulas import curve_text
from lsq.model.variable import DAYS_PER
from lsq.wording import count

_WEIGHTINGS = {
    None: "None",
    Weighting.COLUMN: "A column of weights",
    Weighting.SD: "A column of standard deviations",
    Weighting.INVERSE: "1/x",
    Weighting.INVERSE_SQUARE: "1/x²",
}


_LINE, _POLYNOMIAL, _OWN = "line", "polynomial", "own"
_SEASONS = {None: "None", "year": "Yearly: by month", "week": "Weekly: by weekday", "day": "Daily: by hour"}


def show(state: Session) -> None:
    spec, numeric = state.project.spec, _numeric(state)
    inputs.select("target", inputs.as_is([*numeric, spec.target]))
    inputs.several("features", [name for name in state.run.table.names if name != spec.target or name in spec.features])
    _shape(state)
    with st.container():
        if any(state.run.table.column(name).kind is Kind.DATE for name in spec.features):
            inputs.select("time_unit", {None: "automatic"} | {unit: f"{unit}s" for unit in DAYS_PER})
            if not spec.curve:
                inputs.select("season", _SEASONS)
    with st.expander("Model options"):
        with st.container():
            if not spec.curve:
                inputs.toggle("intercept")
        loggable = [name for name in (spec.target, *(() if spec.curve else spec.features)) if name in numeric]
        inputs.several("logged", list(dict.fromkeys([*loggable, *spec.logged])), placeholder="Nothing")
        with st.container():
            _weights(state)
        with st.container():
            _groups(state)
        with st.container():
            if not spec.curve:
                inputs.number(
                    "ridge", help="Adds this times the squared standardised coefficients to the sum of squares."
                )
        inputs.number("holdout", help="A share of the rows, such as 0.2. Over time, the latest ones.")
    if spec.excluded:
        label = f"Restore {count(len(spec.excluded), 'excluded row')}"
        st.button(label, on_click=lambda: state.change(excluded=()), width="stretch")


@dataclass
class _OwnFormulas:
    """A typed formula comes back after the user has tried a named curve."""

    by_work: dict[str, str] = field(default_factory=dict)


def _shape(state: Session) -> None:
    spec = state.project.spec
    titles = {_LINE: "Line", _POLYNOMIAL: "Polynomial"} | {key: named.title for key, named in NAMED_CURVES.items()}
    current = (
        (_POLYNOMIAL if spec.degree > 1 else _LINE) if not spec.curve else spec.curve if spec.curve in titles else _OWN
    )

    def formula() -> str:
        spec = state.project.spec
        return curve_text(state.run.table, spec.curve or "exponential", (spec.features or (spec.target,))[0])

    def use(key: str) -> None:
        spec, typed = state.project.spec, state.memory(_OwnFormulas).by_work
        if spec.curve and spec.curve not in titles:
            typed[state.work] = spec.curve
        if key in (_LINE, _POLYNOMIAL):
            state.change(curve="", degree=1 if key == _LINE else 2)
            return
        # Another curve's parameters mean other things, whatever they are called.
        shape = {"curve": typed.get(state.work) or formula()} if key == _OWN else {"curve": key, "fix": (), "bound": ()}
        # A formula cannot compute with a category, but each of its levels can have its own curve.
        texts = [name for name in spec.features if state.run.table.column(name).kind is Kind.TEXT]
        grouped = {"by": texts[0]} if len(texts) == 1 < len(spec.features) and not spec.by else {}
        state.change_if_it_fits(**shape, **grouped)
        cleared = {
            "season": spec.season,
            "ridge": spec.ridge,
            "logarithm of a feature": set(spec.logged) - {spec.target},
        }
        if names := [f"the {name}" for name, value in cleared.items() if value]:
            state.notices.add(f"A curve is all in its formula, so this was switched off: {listing(names)}.")

    inputs.select_box("Model", "shape", current, use, titles | {_OWN: "Your own formula"})
    with st.container():
        if spec.curve:
            why = "Such as a*exp(-x/tau) + c. x is the first feature; any name that is not a column's is a parameter."
            inputs.formula_box(
                "Formula", "formula", formula(), lambda typed: state.change_if_it_fits(curve=typed), help=why
            )
            _typeset(state)
        elif spec.degree > 1:
            inputs.whole_number("degree", 1, MAX_DEGREE)


def _typeset(state: Session) -> None:
    with suppress(InputError):  # the page says why
        curve = as_curve(state.run.model).curve
        st.latex(curve.latex())
        text.caption(f"Parameters: {listing(curve.parameters, 30)}.")


def _groups(state: Session) -> None:
    def few_valued() -> list[str]:
        most = min(MOST_GROUPS, len(table) // 2)
        return [
            column.name
            for column in table.columns
            if 1 < len(np.unique(column.values[:: len(table) // 5000 + 1])) <= most
        ]

    spec, table = state.project.spec, state.run.table
    names = [
        name
        for name in state.run.cache.latest("few-valued", table, few_valued, outlives_model=True)
        if name != spec.target and (name,) != spec.features
    ]
    if names or spec.by:
        choices: dict[str | None, str] = {None: "None"}
        inputs.select("by", choices | {name: name for name in [*names, spec.by] if name})


def _numeric(state: Session) -> list[str]:
    return [column.name for column in state.run.table.columns if column.kind is Kind.NUMBER]


def _weight_columns(state: Session, weighting: Weighting) -> list[str]:
    spec = state.project.spec
    return [name for name in _numeric(state) if name != spec.target and (name in spec.features) == weighting.by_feature]


def _weights(state: Session) -> None:
    def use(weighting: Weighting | None) -> None:
        names = _weight_columns(state, weighting) if weighting else []
        if weighting and not names:
            raise InputError("The table has no column of numbers to take these weights from.")
        kept = state.project.spec.weights
        state.change(weights=kept if kept in names else next(iter(names), None), weighting=weighting)

    spec = state.project.spec
    inputs.select_box("Weights", "weighting", spec.weighting if spec.weights else None, use, _WEIGHTINGS)
    if spec.weights:
        inputs.select("weights", inputs.as_is([*_weight_columns(state, spec.weighting), spec.weights]))
