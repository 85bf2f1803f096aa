"""The cells below the header, still as text, and the rows among them that are not data."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from lsq.base import Indices, InputError, Mask
from lsq.data.dates import is_date
from lsq.data.layout import Layout, Row, find_layout, is_comment, layout_below
from lsq.data.numbers import MISSING_NUMBER, parse_number
from lsq.data.table import Kind, Reading, ReadOptions

_TOTAL = r"((sub|grand) ?-?)?totals?|totale|totaal|sum|summe|suma|somme|gesamt|итого|合计|总计|合計|總計|小计"
_STATISTIC = r"mean|avg|median|std?\.? ?dev\w*|standard (deviation|error)|variance|mittelwert|moyenne|平均值?"
_MAYBE_STATISTIC = r"average|min(imum)?|max(imum)?|sd|std|sem|count"  # these also name categories and people
_MARKED = rf"^ *(#|//|({_TOTAL})([ :]|$))"
_SUMMARY_ROWS = 8
_TEXT_LINE = "a line of text"


@dataclass(frozen=True)
class Grid:
    columns: list[Any]  # Arrow strings, or NumPy floats when the whole file is plain numbers
    lines: Indices
    layout: Layout
    reading: Reading
    skipped: dict[int, str]
    notes: tuple[str, ...] = ()

    @property
    def is_plain(self) -> bool:
        return isinstance(self.columns[0], np.ndarray)

    def row(self, position: int) -> Row:
        return [column[position].as_py().strip() for column in self.columns]


def layout_of(rows: list[Row], lines: list[int], options: ReadOptions, commas: bool = False) -> Layout:
    if options.header and options.header not in lines:
        raise InputError(f"Line {options.header} cannot be the header: it is not among the file's first lines.")
    header = lines.index(options.header) if options.header else None
    if options.expected and header is None:
        # New rows may be all text, so their header is known by its names.
        named = (i for i, row in enumerate(rows) if any(map(options.expected_kind, row)))
        if (header := next(named, None)) is not None:
            return layout_below(
                rows, header, [options.expected_kind(c) in (Kind.NUMBER, Kind.DATE) for c in rows[header]]
            )
    return find_layout(rows, header, headerless=options.header == 0, commas=commas)


def data_rows(grid: Grid, options: ReadOptions) -> Grid:
    """Drop blank rows, comments, repeated headers, totals and any second table."""
    keep_totals, holds = options.keep_totals, grid.layout.holds_values
    # A row whose first value starts with a digit or a sign is data; this spares a million rows a closer look.
    first = grid.columns[holds.index(True) if any(holds) else 0]
    is_odd = pc.or_(pc.less(first, "-"), pc.greater_equal(first, ":")).to_numpy()
    odd = np.flatnonzero(is_odd if holds[0] else is_odd | _matches(grid.columns[0], _MARKED))
    keep = np.ones(len(grid.lines), dtype=bool)
    reasons: dict[int, str] = {}
    if len(odd):
        cells = [pc.utf8_trim_whitespace(column.take(odd)) for column in grid.columns]
        blank = np.logical_and.reduce([pc.equal(column, "").to_numpy() for column in cells])
        blank |= pc.starts_with(cells[0], "```").to_numpy()  # the end of a block copied from a chat
        keep[odd[blank]] = False
        if options.expected:
            # Among rows to predict from, a blank one keeps its place.
            keep[: len(keep) - keep[::-1].argmax()] = keep.any()
        values = [column for column, holds_values in zip(cells, holds, strict=True) if holds_values]
        has_value, has_word = (
            np.any([_matches(column, pattern) for column in values], axis=0) for pattern in (r"^\PL{0,4}\d", r"\pL")
        )
        for position in odd[~blank & (_matches(cells[0], _MARKED) | (has_word & ~has_value))].tolist():
            if _starts_a_table(grid, position, keep):
                rest = position + np.flatnonzero(keep[position:])
                reasons |= dict.fromkeys(rest.tolist(), "part of a second table; set the header line to read it")
                break
            reason = _not_data(grid, position, keep_totals)
            if reason and not (options.expected and reason == _TEXT_LINE):
                reasons[position] = reason
        keep[list(reasons)] = False
    if not (keep_totals or options.expected):
        reasons |= _summary_rows(grid, keep)
    if keep.all():
        return grid
    skipped = grid.skipped | {int(grid.lines[position]): reason for position, reason in reasons.items()}
    columns = [column.filter(keep) for column in grid.columns]
    return replace(grid, columns=columns, lines=grid.lines[keep], skipped=skipped)


def _matches(column: Any, pattern: str) -> Mask:
    found: Mask = pc.match_substring_regex(column, pattern, ignore_case=True).to_numpy()
    return found


def _is_word(cell: str) -> bool:
    return not (MISSING_NUMBER.fullmatch(cell) or parse_number(cell) or is_date(cell))


def _not_data(grid: Grid, position: int, keep_totals: bool) -> str | None:
    row, layout = grid.row(position), grid.layout
    alone = len(row) > 1 and not any(row[1:])
    if is_comment(row[0]) and (layout.holds_values[0] or alone or row[0].startswith("# ")):
        return "a comment"
    if row == layout.names:
        return "the header again"
    if not keep_totals and re.fullmatch(rf"({_TOTAL}):?", row[0], re.IGNORECASE):
        return "a totals row"
    return _TEXT_LINE if alone and layout.holds_values[0] and _is_word(row[0]) else None


def _starts_a_table(grid: Grid, position: int, keep: Mask) -> bool:
    """New names after a blank row, with rows above and below."""
    row = grid.row(position)
    words = [_is_word(cell) for cell, holds in zip(row, grid.layout.holds_values, strict=True) if holds]
    if len(words) < 2 or not all(words) or row == grid.layout.names or is_comment(row[0]):
        return False
    after_blank = not keep[max(position - 2, 0) : position].all()
    return after_blank and bool(keep[:position].any() and keep[position + 1 :].any())


def _summary_rows(grid: Grid, keep: Mask) -> dict[int, str]:
    """Totals and statistics at the foot of the table. Clears them in `keep`."""
    foot: list[tuple[int, bool]] = []  # each row that may be a summary, and whether it surely is
    for position in np.flatnonzero(keep)[: -_SUMMARY_ROWS - 1 : -1].tolist():
        row = grid.row(position)
        words = [(cell, holds) for cell, holds in zip(row, grid.layout.holds_values, strict=True) if _is_word(cell)]
        named = any(re.fullmatch(rf"({_TOTAL}|{_STATISTIC}):?", cell, re.IGNORECASE) for cell, _ in words)
        hinted = [holds for cell, holds in words if re.fullmatch(rf"({_MAYBE_STATISTIC}):?|({_TOTAL})\b.*", cell, re.I)]
        # The less the label says, the more rows it takes for a matching sum to be no coincidence.
        least_rows = 2 if hinted else 3 if not all(row) or (words and sum(grid.layout.holds_values) > 1) else 5
        if named or any(hinted) or _summarises(grid, position, keep, False, least_rows):
            foot.append((position, True))
        elif hinted:
            foot.append((position, _summarises(grid, position, keep, True, least_rows)))
        else:
            break
    while foot and not foot[-1][1] and not _is_beside_a_statistic(grid, foot):
        foot.pop()
    keep[[position for position, _ in foot]] = False
    return {position: "a totals row" for position, _ in foot}


def _is_beside_a_statistic(grid: Grid, foot: list[tuple[int, bool]]) -> bool:
    """A lone "Max" may be a person, but not with "Min" or "SD" below it."""
    cells = (cell for position, _ in foot for cell in grid.row(position))
    return len({cell for cell in cells if re.fullmatch(f"{_MAYBE_STATISTIC}|{_STATISTIC}", cell, re.IGNORECASE)}) > 1


def _summarises(grid: Grid, position: int, keep: Mask, mean: bool, least_rows: int) -> bool:
    """Whether each number in the row is the sum, or the mean, of those above it."""
    above = np.flatnonzero(keep[:position])
    if not least_rows <= len(above) <= 10_000:
        return False
    checked = 0
    for column, holds_values in zip(grid.columns, grid.layout.holds_values, strict=True):
        if holds_values and (claimed := parse_number(column[position].as_py())):
            cells = filter(None, map(parse_number, column.take(above).to_pylist()))
            mark = claimed.proves or "."
            values = [cell.value(mark) for cell in cells]
            actual = sum(values) / (max(len(values), 1) if mean else 1)
            is_one_of_them = not mean and min(values, default=0) <= actual <= max(values, default=0)
            if is_one_of_them or not math.isclose(claimed.value(mark), actual, rel_tol=5e-3 if mean else 1e-9):
                return False
            checked += 1
    return checked > 0
