"""Computed columns and the row filter, on the Data page."""

from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from lsq.base import InputError
from lsq.data.table import Column, Kind
from lsq.data.typed import typed_number
from lsq.formula import spell_name, spell_text
from lsq.model.formulas import names_in
from lsq.ui import text, widgets
from lsq.ui.state import Session
from lsq.wording import count, quoted

_COMPARISONS = {">=": "is at least", "<=": "is at most", "==": "is", "!=": "is not", ">": "is above", "<": "is below"}
_MOST_LISTED = 500


def show(state: Session) -> None:
    model = state.project.model
    columns, rows = st.columns(2, gap="medium")
    with columns, st.expander("Add a computed column", expanded=bool(model.computed)):
        _columns(state)
    with rows, st.expander("Keep only some rows", expanded=bool(model.where)):
        _filter(state)


def _columns(state: Session) -> None:
    def add(typed: str) -> None:
        if typed:
            state.insist(computed=(*state.project.model.computed, typed))

    hint = "Row by row: mean, sd, sum, year(date), month(date), date(year, month, day), and the usual functions."
    widgets.formula_box("New column", "computed", "", add, placeholder="T2 = mean(T1, T2, T3)^2")
    text.caption(hint)
    for column in state.table.columns:
        if column.formula:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.say(column.formula)
                st.button("Remove", f"remove {column.name}", on_click=_remove, args=(state, column))


def _remove(state: Session, column: Column) -> None:
    model = state.project.model
    others = tuple(own for own in model.computed if own != column.formula)
    used = {model.target, *model.features, model.weights, model.by}
    used |= {name for own in (*others, model.where, model.curve) for name in names_in(own, state.table.names)}
    if column.name in used and column.name not in state.unedited.names:
        state.notify(
            f"{quoted(column.name)} is in use, so it was not removed. Change the model, filter or column that uses it."
        )
    else:
        state.change(computed=others)


def _filter(state: Session) -> None:
    table, picked = state.table, state.scratch.setdefault(f"filter {state.work}", {})
    column = table.column(picked["column"] if picked.get("column") in table.names else table.names[0])
    comparisons = {
        key: words for key, words in _COMPARISONS.items() if column.kind is not Kind.TEXT or key in ("==", "!=")
    }
    sign = picked["sign"] if picked.get("sign") in comparisons else next(iter(comparisons))

    def add(value: str) -> None:
        if not value.strip():
            return
        spelled = (
            f"{typed_number(value, table, column).value:.15g}" if column.kind is Kind.NUMBER else spell_text(value)
        )
        condition, before = f"{spell_name(column.name)} {sign} {spelled}", state.project.model.where
        state.try_change(where=f"({before}) and {condition}" if before else condition)

    with st.container(horizontal=True):
        widgets.select_box(
            "Column", "filter-column", column.name, partial(picked.__setitem__, "column"), widgets.as_is(table.names)
        )
        widgets.select_box("Condition", "filter-sign", sign, partial(picked.__setitem__, "sign"), comparisons)
        values = state.derive("filter values", column, lambda: _values(column, table.reading.decimal))
        binding = widgets.binding("filter-value", None, lambda value: add(value or ""))
        st.selectbox(
            "Value",
            values,
            None,
            placeholder="Pick or type",
            accept_new_options=column.kind is not Kind.TEXT,
            **binding,
        )
    where = state.project.model.where
    hint = "year >= 2000 and site == 'north'"
    widgets.formula_box(
        "Keep only the rows where", "where", where, lambda typed: state.try_change(where=typed), placeholder=hint
    )
    if where:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Keep every row", on_click=lambda: state.change(where=""))
            with suppress(InputError):
                text.caption(f"{count(len(state.problem.rows.filtered), 'row')} filtered out.")


def _values(column: Column, decimal: str) -> list[str]:
    if column.kind is Kind.TEXT:
        return list(column.levels[:_MOST_LISTED])
    distinct = np.unique(column.values[np.isfinite(column.values)])
    some = distinct[:: len(distinct) // _MOST_LISTED + 1].tolist()
    return [
        f"{value:.15g}".replace(".", decimal) if column.kind is Kind.NUMBER else column.spelled(value) for value in some
    ]
