"""The Data page's parts: overrides of how the file was read, and the table itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from lsq.base import InputError
from lsq.data.delimited import ENCODINGS, SEPARATORS
from lsq.data.reader import from_frame
from lsq.data.table import Kind, Table
from lsq.data.workbook import is_workbook, sheet_names
from lsq.ui import text
from lsq.ui.state import Session
from lsq.ui.widgets import bound, remembered

_EDITABLE_CELLS = 5_000
_PREVIEW_CELLS = 20_000
_AUTOMATIC = "automatic"


def overrides(state: Session) -> None:
    """They apply to a file that was refused, if there is one, since they may be what it needs."""
    source = state.refused or state.source
    if source is None:
        return
    options = source.options

    def reread(**changes: Any) -> None:
        state.waiting = replace(source, options=replace(options, **changes))

    def select(label: str, field: str, choices: Mapping[str, str]) -> None:
        current = next((name for name, value in choices.items() if value == getattr(options, field)), _AUTOMATIC)
        bound(
            st.selectbox,
            label,
            field,
            current,
            lambda name: reread(**{field: choices.get(name)}),
            options=[_AUTOMATIC, *choices],
            width=170,
        )

    in_doubt = any(column.doubt for column in state.table.columns)
    with st.expander(
        "Change how the file is read", expanded=bool(state.refused or in_doubt or options != type(options)())
    ):
        text.callout("error", state.refusal)
        text.caption("A change here reads the file again, without any edits made below.")
        with st.container(horizontal=True):
            if is_workbook(source.data):
                select("Sheet", "sheet", {f"{i}. {name}": name for i, name in enumerate(sheet_names(source.data), 1)})
            else:
                select(
                    "Encoding",
                    "encoding",
                    {name: name for name in (*ENCODINGS, "cp1250", "cp1251", "shift_jis", "euc_kr")},
                )
                select("Separator", "separator", SEPARATORS)
            bound(
                st.number_input,
                "Header line (0 for none)",
                "header",
                options.header,
                lambda line: reread(header=line, types={}),
                min_value=0,
                value=None,
                placeholder=_AUTOMATIC,
                width=170,
            )
            select("Decimal mark", "decimal", {"point: 1,234.5": ".", "comma: 1.234,5": ","})
            select("Date order", "date_order", {"day first": "dmy", "month first": "mdy"})
        with st.container(horizontal=True, vertical_alignment="bottom"):
            bound(
                st.text_input,
                "Missing codes",
                "missing",
                " ".join(options.missing),
                lambda codes: reread(missing=tuple(codes.replace(", ", " ").replace(";", " ").split())),
                placeholder="-999 -200",
                width=170,
            )
            if source is state.source or (state.source and source.data is state.source.data):
                names = state.table.names
                name = remembered(st.selectbox, "Read the column", "retyped", names[0], options=names, width=170)
                bound(
                    st.selectbox,
                    "as",
                    "type",
                    state.table.column(name).kind.value,
                    lambda kind: reread(types={**options.types, name: kind}),
                    options=[kind.value for kind in Kind],
                    width=170,
                )
            bound(st.toggle, "Keep totals rows", "totals", options.keep_totals, lambda keep: reread(keep_totals=keep))


def preview(state: Session) -> None:
    table = state.table
    key = f"editor-{state.loads}"
    small = len(table) * len(table.columns) <= _EDITABLE_CELLS and not any(c.doubt for c in table.columns)
    if not small and key not in st.session_state:
        rows = min(max(_PREVIEW_CELLS // len(table.columns), 20), 1000, len(table))
        frame = table.head(rows)
        for column in table.columns:
            if column.doubt:
                frame[column.name] = "not settled"
        text.caption(f"The first {rows:,} of {len(table):,} rows. Fits use them all.")
        st.dataframe(frame, height=480, placeholder="", alt="The table", column_config=_in_full(table))
        return

    # The editor reports changes against the table that it opened with.
    if key not in st.session_state:
        state.typed["opened"] = table
    opened: Table = state.typed["opened"]
    frame = opened.frame

    def edited() -> None:
        try:
            state.edit(_with_edits(opened, st.session_state[key]))
        except InputError as error:
            state.complaint = str(error)

    text.caption("Double-click a cell to change it, or add rows at the bottom. Your file is not touched.")
    frame.insert(0, " line", opened.lines)
    st.data_editor(
        frame.reset_index(drop=True),
        key=key,
        on_change=edited,
        num_rows="dynamic",
        disabled=[" line"],
        hide_index=True,
        height=min(480, 33 * len(table) + 70),
        placeholder="",
        alt="The table",
        column_config=_in_full(table),
    )


def _in_full(table: Table) -> dict[str, Any]:
    """By default a cell shows four decimals, and 1e-12 would look like zero."""
    return {
        c.name: st.column_config.NumberColumn(format="%.15g")
        for c in table.columns
        if c.kind is Kind.NUMBER and not c.doubt
    }


def _with_edits(table: Table, edits: Mapping[str, Any]) -> Table:
    rows = table.frame.to_dict("records")
    for position, cells in edits["edited_rows"].items():
        rows[int(position)] |= cells
    last = max([int(table.lines[-1]), *table.skipped])
    lines = np.append(table.lines, last + 1 + np.arange(len(edits["added_rows"])))
    frame = pd.DataFrame([*rows, *edits["added_rows"]], columns=table.names).drop(edits["deleted_rows"])
    for column in table.columns:
        cells = frame[column.name]
        if column.kind is Kind.DATE:
            frame[column.name] = pd.to_datetime(cells, format="ISO8601")
        else:
            frame[column.name] = cells.astype(float if column.kind is Kind.NUMBER else "category")
    fresh = from_frame(frame, lines=lines[frame.index])
    columns = tuple(
        replace(old, values=new.values, levels=new.levels, unread={})
        for old, new in zip(table.columns, fresh.columns, strict=True)
    )
    return replace(
        table,
        name=f"{table.name} (edited)".replace(" (edited) (edited)", " (edited)"),
        columns=columns,
        lines=fresh.lines,
    )
