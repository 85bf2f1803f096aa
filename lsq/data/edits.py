"""Changes typed into a table. They are kept beside the file, which is never touched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsq.base import InputError
from lsq.data.new_rows import options_for_new_rows
from lsq.data.reader import from_frame
from lsq.data.table import Column, Kind, Table
from lsq.data.typed import decimal_of

Rows = Mapping[int, Mapping[str, str]]  # by line and column, the text of each cell


@dataclass(frozen=True)
class Edit:
    """One action in the editor. Rows go by their lines, and a line is never given to a second row."""

    cells: tuple[tuple[int, str, str], ...] = ()  # line, column, text
    added: tuple[int, ...] = ()
    deleted: tuple[int, ...] = ()
    were_excluded: tuple[int, ...] = ()  # of the deleted, for undoing

    @classmethod
    def between(cls, before: Rows, after: Rows) -> "Edit":
        cells = tuple(
            (line, name, text)
            for line, row in after.items()
            for name, text in row.items()
            if text != before.get(line, {}).get(name, "")
        )
        return cls(cells, tuple(sorted(after.keys() - before.keys())), tuple(sorted(before.keys() - after.keys())))


def next_line(table: Table, edits: Sequence[Edit]) -> int:
    return 1 + max(int(table.lines.max()), *table.skipped, *(line for edit in edits for line in edit.deleted), 0)


def as_text(table: Table) -> dict[int, dict[str, str]]:
    """Each cell as it would be typed."""
    columns = {column.name: _texts(column, decimal_of(table, column)) for column in table.columns}
    return {
        line: {name: cells[row] for name, cells in columns.items()} for row, line in enumerate(table.lines.tolist())
    }


def _texts(column: Column, decimal: str) -> list[str]:
    def spelled(value: float) -> str:
        return f"{value:.15g}".replace(".", decimal) if column.kind is Kind.NUMBER else column.spelled(value)

    values = enumerate(column.values.tolist())
    return [spelled(value) if np.isfinite(value) else column.unread.get(row, "") for row, value in values]


def with_edits(table: Table, edits: Sequence[Edit]) -> Table:
    if not edits:
        return table
    origins = {line: row for row, line in enumerate(table.lines.tolist())}  # by line, its row in `table`
    typed: dict[str, dict[int, str]] = {name: {} for name in table.names}
    for edit in edits:
        named = {line for line, _, _ in edit.cells} | set(edit.deleted)
        if origins.keys() & set(edit.added) or named - origins.keys() - set(edit.added):
            raise InputError("The edits belong to other rows than the file now has.")
        origins |= dict.fromkeys(edit.added, -1)
        for line, name, text in edit.cells:
            typed[table.column(name, by_position=False).name][line] = text
        for line in edit.deleted:
            del origins[line]
            for cells in typed.values():
                cells.pop(line, None)
    if not origins:
        raise InputError("A table needs at least one row.")
    columns = tuple(_edited(column, origins, typed[column.name], table) for column in table.columns)
    return replace(table, name=f"{table.name} (edited)", columns=columns, lines=np.array(list(origins)))


def _edited(column: Column, origins: dict[int, int], typed: dict[int, str], table: Table) -> Column:
    rows = list(origins.values())
    values = np.append(column.values, np.nan)[rows]
    unread = {place: column.unread[row] for place, row in enumerate(rows) if row in column.unread}
    texts = {place: typed[line].strip() for place, line in enumerate(origins) if line in typed}
    if texts and column.kind is Kind.TEXT:
        # A new level changes the codes of the others.
        texts = {place: level or "" for place, level in enumerate(column.shown(values))} | texts
    if not texts:
        return replace(column, values=values, unread=unread)

    read = _read(list(texts.values()), column, table)
    values[list(texts)] = read.values
    unread = {place: text for place, text in (unread | texts).items() if text and not np.isfinite(values[place])}
    return replace(column, values=values, levels=read.levels, unread=unread)


def _read(texts: list[str], column: Column, table: Table) -> Column:
    options = options_for_new_rows(table, [column])
    [read] = from_frame(pd.DataFrame({column.name: texts}), options=options).columns
    if read.doubt:
        raise InputError(read.doubt)
    return read
