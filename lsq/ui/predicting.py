"""What the user asked to predict or calibrate. It is kept in the session, so that exports include it."""

import re

import pandas as pd
import streamlit as st

from lsq.base import InputError
from lsq.data.numbers import parse_number
from lsq.data.reader import from_frame, read_bytes
from lsq.data.table import Kind, Table
from lsq.stats.calibration import Calibration, calibrate
from lsq.stats.prediction import Predictions, dates_ahead, options_for_new_rows, predict, seen_levels
from lsq.ui import text
from lsq.ui.state import Session, Source
from lsq.ui.widgets import remembered
from lsq.wording import quoted

TYPED, FILE, AHEAD = "Type values", "Upload new rows", "Forecast ahead"
_PERIODS = 12


def is_dated(state: Session) -> bool:
    return [feature.column.kind for feature in state.problem.basis.features] == [Kind.DATE]


def _way(state: Session) -> str:
    way: str = state.typed.get("way", AHEAD)
    return TYPED if way == AHEAD and not is_dated(state) else way


def _split(typed: str, kind: Kind) -> list[str]:
    """Between numbers a comma splits only when a space follows it, since it may be a decimal comma."""
    parts = [typed] if kind is Kind.TEXT else re.split(";|, " if kind is Kind.NUMBER else ";", typed)
    return [part.strip() for part in parts if part.strip()]


def ask_for_rows(state: Session) -> None:
    state.typed["way"] = _way(state)
    ways = [TYPED, FILE, *[AHEAD] * is_dated(state)]
    way = remembered(
        st.segmented_control, "New rows", "way", TYPED, options=ways, required=True, label_visibility="collapsed"
    )
    if way == AHEAD:
        remembered(st.number_input, "Periods ahead", "periods", _PERIODS, min_value=1, max_value=500, width=180)
    elif way == FILE:
        key = f"new-rows-{state.loads}"

        def uploaded() -> None:
            file = st.session_state[key]
            state.typed["new rows"] = file and Source(file.name, file.getvalue())

        st.file_uploader("A file whose columns have the features' names", key=key, on_change=uploaded)
    else:
        with st.container(horizontal=True):
            for position, feature in enumerate(state.problem.basis.features):
                column, key = feature.column, f"value of {feature.column.name}"
                if column.kind is Kind.TEXT:
                    levels = list(seen_levels(state.problem, position).values())
                    if state.typed.get(key) not in levels:
                        state.typed[key] = levels[0]
                    remembered(st.selectbox, text.code_span(column.label), key, None, options=levels, width=220)
                else:
                    hint = f"such as {column.spelled(float(feature.decode(state.problem.inputs[position][:1])[0]))}"
                    remembered(st.text_input, text.code_span(column.label), key, "", placeholder=hint, width=220)
        text.caption("For several values, put semicolons between them.")


def _new_rows(state: Session) -> Table | None:
    problem, way = state.problem, _way(state)
    options = options_for_new_rows(problem)
    if way == AHEAD:
        return from_frame(dates_ahead(problem, state.typed.get("periods", _PERIODS)))
    if way == FILE:
        source = state.typed.get("new rows")
        return (
            state.derive("new rows", (source, options), lambda: read_bytes(source.data, source.name, options))
            if source
            else None
        )
    cells = {}
    for column in (feature.column for feature in problem.basis.features):
        typed = state.typed.get(f"value of {column.name}", "")
        cells[column.name] = _split(typed, column.kind)
    if not all(cells.values()):
        return None
    rows = max(map(len, cells.values()))
    if any(len(values) not in (1, rows) for values in cells.values()):
        raise InputError("Give each feature one value, or the same number of values as the others.")
    frame = pd.DataFrame({name: values * (rows // len(values)) for name, values in cells.items()})
    return from_frame(frame, options=options)


def _reading(state: Session, cell: str) -> float:
    typed = parse_number(cell)
    if typed is None or typed.unit not in ("", state.problem.basis.target.column.unit):
        raise InputError(f"{quoted(cell)} is not a number in the target's unit.")
    return typed.value(state.table.reading.decimal if "," in cell else ".")


def predictions(state: Session) -> Predictions | None:
    rows = _new_rows(state)
    return None if rows is None else predict(state.inference, rows)


def calibration(state: Session) -> tuple[list[float], Calibration] | None:
    readings = [_reading(state, cell) for cell in _split(state.typed.get("readings", ""), Kind.NUMBER)]
    if not readings or state.problem.basis.line_feature is None:
        return None
    return readings, calibrate(state.inference, readings)
