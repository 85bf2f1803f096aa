"""The sidebar's controls for the model."""

from contextlib import suppress

import numpy as np
import streamlit as st

from lsq.base import MAX_DEGREE, InputError
from lsq.curves import NAMED_CURVES
from lsq.data.table import Kind
from lsq.model.build import MOST_GROUPS
from lsq.model.formulas import curve_text
from lsq.model.nonlinear import as_curve
from lsq.model.spec import Weighting
from lsq.model.variable import DAYS_PER
from lsq.ui import text, widgets
from lsq.ui.state import Session
from lsq.wording import count, listing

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
    model, numeric = state.project.model, _numeric(state)
    widgets.select("target", widgets.as_is([*numeric, model.target]))
    widgets.several("features", [name for name in state.table.names if name != model.target or name in model.features])
    _shape(state)
    with st.container():
        if any(state.table.column(name).kind is Kind.DATE for name in model.features):
            widgets.select("time_unit", {None: "automatic"} | {unit: f"{unit}s" for unit in DAYS_PER})
            if not model.curve:
                widgets.select("season", _SEASONS)
    with st.expander("Model options"):
        with st.container():
            if not model.curve:
                widgets.toggle("intercept")
        loggable = [name for name in (model.target, *(() if model.curve else model.features)) if name in numeric]
        widgets.several("logged", list(dict.fromkeys([*loggable, *model.logged])), placeholder="Nothing")
        with st.container():
            _weights(state)
        with st.container():
            _groups(state)
        with st.container():
            if not model.curve:
                widgets.number(
                    "ridge", help="Adds this times the squared standardised coefficients to the sum of squares."
                )
        widgets.number("holdout", help="A share of the rows, such as 0.2. Over time, the latest ones.")
    if model.excluded:
        label = f"Restore {count(len(model.excluded), 'excluded row')}"
        st.button(label, on_click=lambda: state.change(excluded=()), width="stretch")


def _shape(state: Session) -> None:
    model = state.project.model
    titles = {_LINE: "Line", _POLYNOMIAL: "Polynomial"} | {key: named.title for key, named in NAMED_CURVES.items()}
    current = (
        (_POLYNOMIAL if model.degree > 1 else _LINE)
        if not model.curve
        else model.curve
        if model.curve in titles
        else _OWN
    )

    def formula() -> str:
        model = state.project.model
        return curve_text(state.table, model.curve or "exponential", (model.features or (model.target,))[0])

    def use(key: str) -> None:
        model, slot = state.project.model, f"own formula {state.work}"
        if model.curve and model.curve not in titles:
            state.scratch[slot] = model.curve
        if key in (_LINE, _POLYNOMIAL):
            state.change(curve="", degree=1 if key == _LINE else 2)
            return
        # Another curve's parameters mean other things, whatever they are called.
        shape = (
            {"curve": state.scratch.get(slot) or formula()} if key == _OWN else {"curve": key, "fix": (), "bound": ()}
        )
        # A formula cannot compute with a category, but each of its levels can have its own curve.
        texts = [name for name in model.features if state.table.column(name).kind is Kind.TEXT]
        grouped = {"by": texts[0]} if len(texts) == 1 < len(model.features) and not model.by else {}
        state.try_change(**shape, **grouped)
        cleared = {
            "season": model.season,
            "ridge": model.ridge,
            "logarithm of a feature": set(model.logged) - {model.target},
        }
        if names := [f"the {name}" for name, value in cleared.items() if value]:
            state.notify(f"A curve is all in its formula, so this was switched off: {listing(names)}.")

    widgets.select_box("Model", "shape", current, use, titles | {_OWN: "Your own formula"})
    with st.container():
        if model.curve:
            why = "Such as a*exp(-x/tau) + c. x is the first feature; any name that is not a column's is a parameter."
            widgets.formula_box("Formula", "formula", formula(), lambda typed: state.try_change(curve=typed), help=why)
            _typeset(state)
        elif model.degree > 1:
            widgets.whole_number("degree", 1, MAX_DEGREE)


def _typeset(state: Session) -> None:
    with suppress(InputError):  # the page says why
        curve = as_curve(state.problem).curve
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

    model, table = state.project.model, state.table
    names = [
        name
        for name in state.derive("few-valued", table, few_valued)
        if name != model.target and (name,) != model.features
    ]
    if names or model.by:
        choices: dict[str | None, str] = {None: "None"}
        widgets.select("by", choices | {name: name for name in [*names, model.by] if name})


def _numeric(state: Session) -> list[str]:
    return [column.name for column in state.table.columns if column.kind is Kind.NUMBER]


def _weight_columns(state: Session, weighting: Weighting) -> list[str]:
    model = state.project.model
    return [
        name for name in _numeric(state) if name != model.target and (name in model.features) == weighting.by_feature
    ]


def _weights(state: Session) -> None:
    def use(weighting: Weighting | None) -> None:
        names = _weight_columns(state, weighting) if weighting else []
        if weighting and not names:
            raise InputError("The table has no column of numbers to take these weights from.")
        kept = state.project.model.weights
        state.change(weights=kept if kept in names else next(iter(names), None), weighting=weighting)

    model = state.project.model
    widgets.select_box("Weights", "weighting", model.weighting if model.weights else None, use, _WEIGHTINGS)
    if model.weights:
        widgets.select("weights", widgets.as_is([*_weight_columns(state, model.weighting), model.weights]))
