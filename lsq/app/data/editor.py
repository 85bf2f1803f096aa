"""The table on the Data page, which can be edited if it is small."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import editable_grid, text
from lsq.data.edits import Edit, as_text, next_line, with_edits
from lsq.data.table import Kind, Table
from lsq.project.record import Project

_EDITABLE_CELLS = 5_000
_PREVIEW_CELLS = 20_000
_LINE = " line"  # no column's name starts with a space


def show(state: Session) -> None:
    read = state.run.unedited
    if len(read) * len(read.columns) > _EDITABLE_CELLS or any(column.doubt for column in read.columns):
        _preview(state.run.table)
    else:
        text.caption("Double-click a cell to change it, or add rows at the bottom. Your file is not touched.")
        _editor(state)

    def undo() -> None:
        state.act(Project.undo_edit)

    st.button("Undo edit", on_click=undo, disabled=not state.project.edits)


def _preview(table: Table) -> None:
    rows = min(max(_PREVIEW_CELLS // len(table.columns), 20), 1000, len(table))
    frame = table.head(rows)
    config = {}
    for column in table.columns:
        if column.doubt:
            frame[column.name] = "not settled"
        elif column.kind is Kind.NUMBER:
            config[column.name] = st.column_config.NumberColumn(format="%.15g")  # or 1e-12 would look like zero
    text.caption(f"The first {rows:,} of {len(table):,} rows. Fits use them all.")
    st.dataframe(frame, height=480, placeholder="", alt="The table", column_config=config)


def _editor(state: Session) -> None:
    """Cells are text, so that they are read by the file's own conventions."""
    read = state.run.unedited
    table = with_edits(read, state.project.edits)
    computed = [
        replace(column, name=f"{column.name} (computed)") for column in state.run.table.columns if column.formula
    ]
    shown = replace(table, columns=(*table.columns, *computed))
    stored, lines, first_new = as_text(table), table.lines.tolist(), next_line(table, state.project.edits)

    def frame() -> pd.DataFrame:
        return pd.DataFrame([{_LINE: line, **row} for line, row in as_text(shown).items()])

    def store(rows: editable_grid.Rows) -> object:
        nonlocal stored
        typed = {line_of(position): {name: row[name] or "" for name in table.names} for position, row in rows.items()}
        edit, stored = Edit.between(stored, typed), typed
        if edit != Edit() and not state.act(lambda project: project.edit(edit)):
            return None
        return None if computed else (read, state.project.edits, ())  # new computed values need a new grid

    def line_of(position: int) -> int:
        return lines[position] if position < len(lines) else first_new + position - len(lines)

    config: dict[str, Any] = {
        column.name: st.column_config.TextColumn(
            alignment="right" if column.kind is Kind.NUMBER else "left", disabled=bool(column.formula)
        )
        for column in shown.columns
    }
    config[_LINE] = st.column_config.NumberColumn(disabled=True, width=60)
    height = min(480, 35 * (len(table) + 5) + 3)
    editable_grid.show(
        "editor",
        (read, state.project.edits, state.project.spec.computed),
        frame,
        store,
        height,
        column_config=config,
        alt="The table",
    )
