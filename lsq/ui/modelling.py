"""The sidebar's controls for the model."""

import streamlit as st

from lsq.base import MAX_DEGREE, InputError
from lsq.data.table import Kind
from lsq.model.spec import Weighting
from lsq.ui import widgets
from lsq.ui.state import Session
from lsq.wording import count

_WEIGHTINGS = {
    None: "None",
    Weighting.COLUMN: "A column of weights",
    Weighting.SD: "A column of standard deviations",
    Weighting.INVERSE: "1/x",
    Weighting.INVERSE_SQUARE: "1/x²",
}


def show(state: Session) -> None:
    model, numeric = state.project.model, _numeric(state)
    widgets.select("target", widgets.as_is([*numeric, model.target]))
    widgets.several("features", [name for name in state.table.names if name != model.target or name in model.features])
    widgets.toggle("intercept")
    with st.expander("Curves and weights"):
        widgets.whole_number("degree", 1, MAX_DEGREE)
        loggable = [name for name in (model.target, *model.features) if name in numeric]
        widgets.several("logged", list(dict.fromkeys([*loggable, *model.logged])), placeholder="Nothing")
        _weights(state)
    if model.excluded:
        label = f"Restore {count(len(model.excluded), 'excluded row')}"
        st.button(label, on_click=lambda: state.change(excluded=()), width="stretch")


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
