"""Computed columns and the row filter, on the Data page."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.base import InputError
from lsq.data.table import Column, Kind
from lsq.data.typed import typed_number
from lsq.formula import spell_name, spell_text
from lsq.model.table_formulas import names_in
from lsq.wording import count, quoted

_COMPARISONS = {">=": "is at least", "<=": "is at most", "==": "is", "!=": "is not", ">": "is above", "<": "is below"}
_MOST_LISTED = 500


def show(state: Session) -> None:
    spec = state.project.spec
    columns, rows = st.columns(2, gap="medium")
    with columns, st.expander("Add a computed column", expanded=bool(spec.computed)):
        _columns(state)
    with rows, st.expander("Keep only some rows", expanded=bool(spec.where)):
        _filter(state)


def _columns(state: Session) -> None:
    def add(typed: str) -> None:
        if typed:
            state.become(state.project.change(computed=(*state.project.spec.computed, typed)))

    hint = "Row by row: mean, sd, sum, year(date), month(date), date(year, month, day), and the usual functions."
    inputs.formula_box("New column", "computed", "", add, placeholder="T2 = mean(T1, T2, T3)^2")
    text.caption(hint)
    for column in state.run.table.columns:
        if column.formula:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.paragraph(column.formula)
                st.button("Remove", f"remove {column.name}", on_click=_remove, args=(state, column))


def _remove(state: Session, column: Column) -> None:
    spec = state.project.spec
    others = tuple(own for own in spec.computed if own != column.formula)
    used = {spec.target, *spec.features, spec.weights, spec.by}
    used |= {name for own in (*others, spec.where, spec.curve) for name in names_in(own, state.run.table.names)}
    if column.name in used and column.name not in state.run.unedited.names:
        state.notices.add(
            f"{quoted(column.name)} is in use, so it was not removed. Change the model, filter or column that uses it."
        )
    else:
        state.change(computed=others)


@dataclass
class _Condition:
    """This is the part of a condition that has been picked so far."""

    column: str = ""
    sign: str = ""


def _filter(state: Session) -> None:
    table, picked = state.run.table, state.memory(_Condition)
    column = table.column(picked.column if picked.column in table.names else table.names[0])
    comparisons = {
        key: words for key, words in _COMPARISONS.items() if column.kind is not Kind.TEXT or key in ("==", "!=")
    }
    sign = picked.sign if picked.sign in comparisons else next(iter(comparisons))

    def add(value: str) -> None:
        if not value.strip():
            return
        spelled = (
            f"{typed_number(value, table, column).value:.15g}" if column.kind is Kind.NUMBER else spell_text(value)
        )
        condition, before = f"{spell_name(column.name)} {sign} {spelled}", state.project.spec.where
        state.change_if_it_fits(where=f"({before}) and {condition}" if before else condition)

    with st.container(horizontal=True):
        inputs.select_box(
            "Column", "filter-column", column.name, partial(setattr, picked, "column"), inputs.as_is(table.names)
        )
        inputs.select_box("Condition", "filter-sign", sign, partial(setattr, picked, "sign"), comparisons)
        values = state.cached("filter values", column, lambda: _values(column, table.reading.decimal))
        binding = inputs.binding("filter-value", None, lambda value: add(value or ""))
        st.selectbox(
            "Value",
            values,
            None,
            placeholder="Pick or type",
            accept_new_options=column.kind is not Kind.TEXT,
            **binding,
        )
    where = state.project.spec.where
    hint = "year >= 2000 and site == 'north'"
    inputs.formula_box(
        "Keep only the rows where", "where", where, lambda typed: state.change_if_it_fits(where=typed), placeholder=hint
    )
    if where:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Keep every row", on_click=lambda: state.change(where=""))
            with suppress(InputError):
                text.caption(f"{count(len(state.run.model.rows.filtered), 'row')} filtered out.")


def _values(column: Column, decimal: str) -> list[str]:
    if column.kind is Kind.TEXT:
        return list(column.levels[:_MOST_LISTED])
    distinct = np.unique(column.values[np.isfinite(column.values)])
    some = distinct[:: len(distinct) // _MOST_LISTED + 1].tolist()
    return [
        f"{value:.15g}".replace(".", decimal) if column.kind is Kind.NUMBER else column.spelled(value) for value in some
    ]
