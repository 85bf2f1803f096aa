"""The rows below the header that are not data: blanks, comments, remarks, totals and any second table."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Indices, Mask
from lsq.data.cells import filled, is_comment, is_word
from lsq.data.grid import Grid
from lsq.data.numbers import MISSING_NUMBER
from lsq.data.strings import at, matches, starts_with_any
from lsq.data.table import ReadOptions
from lsq.data.totals import TOTAL, TOTAL_INITIALS, summary_rows

_TEXT_LINE, _HEADER_AGAIN = "a line of text", "the header again"
_MOST_TITLE_ROWS = 10


def data_rows(grid: Grid, options: ReadOptions) -> tuple[Grid, dict[int, str]]:
    """The grid without those rows and, by line, why each was dropped. Blank rows need no reason."""
    valueless = _without_values(grid)
    blank, worded = _blank_and_worded(grid, valueless)
    reasons = dict(grid.misfits)
    for position in np.union1d(worded, _marked(grid)).tolist():
        if reason := _not_data(grid, position, options.keep_totals):
            reasons[position] = reason
    keep = np.ones(len(grid.lines), dtype=bool)
    keep[blank] = False

    if options.expected:
        # Every row to predict from keeps its place, even if it gives no value.
        keep[: len(keep) - keep[::-1].argmax()] = keep.any()
        grid = _with_misfits_unread(grid)
        reasons = {position: why for position, why in reasons.items() if why in ("a comment", _HEADER_AGAIN)}
    elif not options.last_row and (start := _second_table(grid, worded, valueless, keep)):
        reasons |= dict.fromkeys((start + np.flatnonzero(keep[start:])).tolist(), "part of a second table")
        found = f"A second table starts on line {grid.lines[start]}. To read that one, choose its line as the names"
        grid = replace(grid, notes=(*grid.notes, ReadOptions.advice("header", found, str(grid.lines[start]))))
    reasons = {position: why for position, why in reasons.items() if keep[position]}
    keep[list(reasons)] = False
    if not (options.keep_totals or options.expected):
        totals = summary_rows(grid, keep)
        keep[list(totals)] = False
        reasons |= totals

    skipped = {int(grid.lines[position]): reasons[position] for position in sorted(reasons)}
    if not keep.all():
        wanted = pa.array(keep)
        grid = replace(grid, columns=[column.filter(wanted) for column in grid.columns], lines=grid.lines[keep])
    return grid, skipped


def _value_columns(grid: Grid) -> list[pa.ChunkedArray]:
    return [column for column, holds in zip(grid.columns, grid.layout.holds_values, strict=True) if holds]


def _without_values(grid: Grid) -> Indices:
    """A cell that starts with a digit is a value; this spares a million rows a closer look."""
    columns = _value_columns(grid)
    lacks_digit = np.ones(len(grid.lines), dtype=bool)
    for column in columns:
        lacks_digit &= ~starts_with_any(column, b"0123456789")
        if not lacks_digit.any():
            break
    rows = np.flatnonzero(lacks_digit)
    for column in columns:
        rows = rows[~matches(at(column, rows), r"^\s*\PL{0,4}\d")]
    return rows


def _blank_and_worded(grid: Grid, valueless: Indices) -> tuple[Indices, Indices]:
    """Of the rows without values: those with nothing in them, and those with words where values belong."""
    blank, worded = np.ones(len(valueless), dtype=bool), np.zeros(len(valueless), dtype=bool)
    for column, holds_values in zip(grid.columns, grid.layout.holds_values, strict=True):
        cells = pc.utf8_trim_whitespace(at(column, valueless))
        blank &= matches(cells, "^(```.*)?$")  # the fence ends a block copied from a chat
        if holds_values:
            worded |= ~matches(cells, f"^({MISSING_NUMBER.pattern})$")
    return valueless[blank], valueless[worded & ~blank]


def _marked(grid: Grid) -> Indices:
    """The rows that start like a comment or a total."""
    first = grid.columns[0]
    rows = np.flatnonzero(starts_with_any(first, b" #/" + TOTAL_INITIALS))
    cells = at(first, rows)
    distinct = pc.unique(cells)
    marks = distinct.filter(matches(distinct, rf"^ *(#|//|({TOTAL})([ :]|$))"))
    return rows[pc.is_in(cells, marks).to_numpy()] if len(marks) else rows[:0]


def _not_data(grid: Grid, position: int, keep_totals: bool) -> str | None:
    row, layout = grid.row(position), grid.layout
    alone = len(row) > 1 and not any(row[1:])
    if is_comment(row[0]) and (layout.holds_values[0] or alone or row[0].startswith("# ") or position in grid.misfits):
        return "a comment"
    if filled(row) in layout.header.values():
        return _HEADER_AGAIN
    if not keep_totals and re.fullmatch(rf"({TOTAL}):?", row[0], re.IGNORECASE):
        return "a totals row"
    return _TEXT_LINE if alone and layout.holds_values[0] and is_word(row[0]) else None


def _second_table(grid: Grid, worded: Indices, valueless: Indices, not_blank: Mask) -> int | None:
    """The position of names that are set apart from the rows of values above, and head others below."""
    if not len(worded):
        return None
    valued = np.delete(np.arange(len(grid.lines)), valueless)
    header = grid.layout.header.values()
    for position, following in zip(worded.tolist(), np.searchsorted(valued, worded).tolist(), strict=True):
        if not 0 < following < len(valued) or valued[following - 1] == position - 1:
            continue
        names, below = grid.row(position), int(valued[following])
        is_remark = position in grid.misfits and below not in grid.misfits
        is_remark |= len(filled(names)) + 1 < len(filled(grid.row(below)))
        if sum(map(is_word, names)) < 2 or is_comment(names[0]) or is_remark:
            continue
        gap = range(max(valued[following - 1] + 1, position - _MOST_TITLE_ROWS), position)
        has_title = any(_is_title(grid, i) for i in gap)
        is_category = is_word(names[0]) and not grid.layout.holds_values[0] and filled(names) not in header
        if is_category and pc.index(grid.columns[0], names[0]).as_py() < position:
            continue
        # The same names again go on with the same table, unless a title announces another.
        if has_title or (filled(names) not in header and not not_blank[gap].all()):
            return int(position)
    return None


def _is_title(grid: Grid, position: int) -> bool:
    cells = filled(grid.row(position))
    is_text = any(map(is_word, cells)) and (len(cells) == 1 or position in grid.misfits)
    return is_text and not is_comment(cells[0]) and not re.search(r"\bpage \d", " ".join(cells), re.IGNORECASE)


def _with_misfits_unread(grid: Grid) -> Grid:
    """Each cell of a row that fits no columns is replaced by the reason."""
    if not grid.misfits:
        return grid
    reasons = pa.array([(why := grid.misfits.get(i)) and f"({why})" for i in range(len(grid.lines))], pa.string())
    return replace(grid, columns=[pc.coalesce(reasons, column) for column in grid.columns])
