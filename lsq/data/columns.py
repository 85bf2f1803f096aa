"""What each column of text means: numbers, dates or categories."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from lsq.base import Array
from lsq.data.dates import is_date, read_dates
from lsq.data.numbers import MISSING_LEVEL, MISSING_NUMBER, parse_number, proven_marks, read_numbers
from lsq.data.table import Column, Kind, ReadOptions, folded
from lsq.wording import quoted

_SAMPLE_SIZE = 96


@dataclass(frozen=True)
class Survey:
    """What a spread of a column's cells shows, before the whole of it is converted."""

    kind: Kind
    marks: set[str]
    ambiguous: str | None  # a cell such as 1,234


def survey(cells: Any, options: ReadOptions, kind: Kind | None = None) -> Survey:
    sample = _sample(cells, options)
    if len(sample) < min(len(cells), _SAMPLE_SIZE) / 4:
        sample = _sample(pc.unique(cells), options)
    parsed = [parse_number(cell) for cell in sample]
    if kind is None:
        kind = _kind(sample, [typed is not None for typed in parsed])
    if kind is not Kind.NUMBER:
        return Survey(kind, set(), None)
    marks = {typed.proves for typed in parsed if typed and typed.proves}
    ambiguous = next((cell for cell, typed in zip(sample, parsed, strict=True) if typed and typed.ambiguous), None)
    if not marks and len(cells) > _SAMPLE_SIZE:
        # The sample settles nothing, so look at every cell that has a mark.
        marked = cells.filter(pc.or_(pc.match_substring(cells, ","), pc.match_substring(cells, ".")))
        either_way = pc.match_substring_regex(marked, r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$")
        marks = proven_marks(_sample(marked.filter(pc.invert(either_way)), options))
        ambiguous = next(iter(marked.filter(either_way)[:1].to_pylist()), None)
    return Survey(kind, marks, ambiguous)


def _sample(cells: Any, options: ReadOptions) -> list[str]:
    positions = np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE_SIZE)).astype(int).tolist()
    texts = (cells[position].as_py().strip() for position in positions)
    return [text for text in texts if not MISSING_NUMBER.fullmatch(text) and text not in options.missing]


def _kind(sample: list[str], is_number: list[bool]) -> Kind:
    if not sample:
        return Kind.NUMBER
    bare = [cell for cell in sample if re.fullmatch(r"[-+]?[\d.,]+", cell) and parse_number(cell)]
    # 20240131 is a date only if nearly every bare number in the column is one.
    if 2 * sum(is_number) >= len(sample) and sum(map(is_date, bare)) < 0.75 * len(bare):
        return Kind.NUMBER
    if 2 * sum(map(is_date, sample)) >= len(sample):
        return Kind.DATE
    return Kind.NUMBER if 2 * sum(is_number) >= len(sample) else Kind.TEXT


def decimal_mark(own: Survey, file_marks: set[str], separator: str | None) -> str | None:
    """The mark to read a column with; None when nothing in the file settles it."""
    marks = own.marks or file_marks
    if len(marks) == 1:
        return min(marks)
    if own.ambiguous is None or (not own.marks and separator == "," and "." in own.ambiguous):
        return "."
    if marks:
        return None
    if "." in own.ambiguous:
        return None if separator == ";" else "."
    return {",": ".", ";": ","}.get(separator or "")


def read_column(name: str, cells: Any, found: Survey, decimal: str | None, options: ReadOptions) -> Column:
    if found.kind is Kind.TEXT:
        column = _categories(name, cells)
    elif found.kind is Kind.DATE:
        column = _dates(name, cells, options)
    else:
        column = _numbers(name, cells, found, decimal)
    absent = ~np.isfinite(column.values)
    if options.missing:
        absent |= np.isin(pc.utf8_trim_whitespace(cells).to_numpy(), options.missing)
        if found.kind is Kind.NUMBER:
            absent |= np.isin(column.values, missing_numbers(options))
    if not absent.any():
        return column
    rows = np.flatnonzero(absent)
    texts = zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True)
    unread = {row: text.strip() for row, text in texts if text.strip()}
    return replace(column, values=np.where(absent, np.nan, column.values), unread=unread)


def missing_numbers(options: ReadOptions) -> list[float]:
    return [typed.value(options.decimal or ".") for code in options.missing if (typed := parse_number(code))]


def _numbers(name: str, cells: Any, found: Survey, decimal: str | None) -> Column:
    numbers = read_numbers(cells, decimal or ".")
    doubt, notes = "", []
    if numbers.doubt:
        doubt = (
            f"Column {quoted(name)} {numbers.doubt}. Convert it to one unit or, if these are labels, "
            "set its type to text on the Data page (--type COL=text)."
        )
    elif decimal is None:
        doubt = (
            f"In column {quoted(name)}, {quoted(found.ambiguous or '')} could be a decimal or have a thousands "
            "separator. Choose the decimal mark on the Data page (--decimal point or --decimal comma)."
        )
    elif found.ambiguous and not found.marks and ("," in found.ambiguous or decimal == ","):
        typed = parse_number(found.ambiguous)
        if typed:
            notes.append(
                f"In {quoted(name)}, {quoted(found.ambiguous)} was read as {typed.value(decimal):g} (--decimal)."
            )
    if numbers.unit == "%":
        notes.append(f"{quoted(name)} is in percent: 12% is read as 12.")
    return Column(name, Kind.NUMBER, numbers.values, unit=numbers.unit, doubt=doubt, notes=tuple(notes))


def _dates(name: str, cells: Any, options: ReadOptions) -> Column:
    dates = read_dates(cells, options.date_order)
    doubt = dates.doubt and (
        f"Column {quoted(name)} {dates.doubt}. "
        "Choose the date order on the Data page (--date-order dmy or --date-order mdy)."
    )
    notes = (f"{quoted(name)} {dates.note}.",) if dates.note else ()
    return Column(
        name, Kind.DATE, dates.values, doubt=doubt, notes=notes, clock_only=dates.clock_only, date_order=dates.order
    )


def _categories(name: str, cells: Any) -> Column:
    distinct = cells.combine_chunks().dictionary_encode()
    texts = distinct.dictionary.to_pylist()
    keys = [folded(text) for text in texts]
    spelling = dict(zip(reversed(keys), reversed(texts), strict=True))
    position = {key: i for i, key in enumerate(sorted(k for k in spelling if not MISSING_LEVEL.fullmatch(k)))}
    codes: Array = np.array([position.get(key, np.nan) for key in keys], dtype=float)
    levels = tuple(" ".join(spelling[key].split()) for key in position)
    return Column(name, Kind.TEXT, codes[distinct.indices.to_numpy()], levels)
