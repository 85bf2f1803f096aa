"""What each column of text means: numbers, dates or categories."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Array
from lsq.data.dates import from_serials, is_date, minutes_first_in, read_dates
from lsq.data.headings import Heading
from lsq.data.levels import read_levels
from lsq.data.numbers import MISSING_NUMBER, parse_number, proven_marks, read_numbers
from lsq.data.strings import SAMPLE_SIZE, TextByRow, at, is_filled, matches, may_contain, sample
from lsq.data.table import Column, Convention, Kind, ReadOptions
from lsq.wording import number, quoted

_STOPWATCH = re.compile(r"\d\d?:\d\d[.,]\d+")


@dataclass(frozen=True)
class Survey:
    """What a spread of a column's cells shows, before the whole of it is converted."""

    kind: Kind
    marks: set[str]
    ambiguous: str | None  # a cell such as 1,234


def survey(cells: Any, options: ReadOptions, kind: Kind | None = None) -> Survey:
    texts = _present(cells, options)
    if len(texts) < min(len(cells), SAMPLE_SIZE) / 4:
        texts = _present(pc.unique(cells), options)
    parsed = [parse_number(cell) for cell in texts]
    if kind is None:
        kind = _kind(texts, [typed is not None for typed in parsed])
    if kind is not Kind.NUMBER:
        return Survey(kind, set(), None)
    marks = {typed.proves for typed in parsed if typed and typed.proves}
    ambiguous = next((cell for cell, typed in zip(texts, parsed, strict=True) if typed and typed.ambiguous), None)
    if not marks and len(cells) > SAMPLE_SIZE and may_contain(cells, b",."):
        # The sample settles nothing, so look at every cell that has a mark.
        marked = cells.filter(pc.or_(pc.match_substring(cells, ","), pc.match_substring(cells, ".")))
        either_way = matches(marked, r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$")
        marks = proven_marks(_present(marked.filter(~either_way), options))
        ambiguous = marked[int(either_way.argmax())].as_py() if either_way.any() else None
    return Survey(kind, marks, ambiguous)


def _present(cells: Any, options: ReadOptions) -> list[str]:
    texts = (text.strip() for text in sample(cells))
    return [text for text in texts if not MISSING_NUMBER.fullmatch(text) and text not in options.missing]


def _kind(texts: list[str], is_number: list[bool]) -> Kind:
    if not texts:
        return Kind.NUMBER
    bare = [cell for cell in compress(texts, is_number) if re.fullmatch(r"[-+]?[\d.,]+", cell)]
    if bare and any(map(_STOPWATCH.fullmatch, texts)):
        return Kind.NUMBER
    # 20240131 is a date only if nearly every bare number in the column is one.
    if 2 * sum(is_number) >= len(texts) and sum(map(is_date, filter(str.isdecimal, bare))) < 0.75 * len(bare):
        return Kind.NUMBER
    if 2 * sum(map(is_date, texts)) >= len(texts):
        return Kind.DATE
    return Kind.NUMBER if 2 * sum(is_number) >= len(texts) else Kind.TEXT


def decimal_mark(own: Survey, file_marks: set[str], separator: str | None, inherited: str | None) -> str | None:
    """The mark to read a column with; None when nothing settles it. New rows inherit one from the fitted file."""
    marks = own.marks or file_marks
    if len(marks) == 1:
        return min(marks)
    if own.ambiguous is None or (not own.marks and separator == "," and "." in own.ambiguous):
        return "."
    if inherited or marks:
        return inherited
    if "." in own.ambiguous:
        return None if separator == ";" else "."
    return {",": ".", ";": ","}.get(separator or "")


def read_column(
    heading: Heading, cells: Any, found: Survey, decimal: str | None, options: ReadOptions, given: Convention
) -> Column:
    """`given` is what is known beforehand about how the cells are written."""
    if found.kind is Kind.TEXT:
        column = read_levels(heading.name, cells, decimal or ".")
    elif found.kind is Kind.DATE:
        column = _dates(heading, cells, decimal or ".", options.date_order or given.date_order, given)
    else:
        column = _numbers(heading, cells, found, decimal, options, given)
    unit = "" if column.convention.percent_signs else heading.unit or column.unit
    column = replace(column, unit=unit, aliases=heading.aliases, heading=heading.stands_under)

    absent = ~np.isfinite(column.values)
    if options.missing:
        absent |= pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(options.missing)).to_numpy()
    if not absent.any() or not len(rows := np.flatnonzero(absent & is_filled(cells))):
        return column
    column.values[rows] = np.nan
    texts = pc.utf8_trim_whitespace(at(cells, rows))
    written = pc.not_equal(texts, "")
    return replace(column, unread=TextByRow(rows[written.to_numpy()], texts.filter(written)))


def _numbers(
    heading: Heading, cells: Any, found: Survey, decimal: str | None, options: ReadOptions, given: Convention
) -> Column:
    numbers, name = read_numbers(cells, decimal or "."), quoted(heading.name)
    values, unit, doubt, notes = numbers.values, numbers.unit, "", list[str]()
    if codes := [typed.value(options.decimal or ".") for code in options.missing if (typed := parse_number(code))]:
        values[np.isin(values, codes)] = np.nan

    if np.isnan(values).any() and not unit and _read_stopwatch(cells, values):
        notes.append(f"{name} was read as seconds: 1:00.4 is 60.4.")

    example = found.ambiguous or ""
    if numbers.doubt:
        problem = f"Column {name} {numbers.doubt}. Convert it to one unit or, if these are labels, read it as text"
        doubt = ReadOptions.advice("types", problem, "COL=text")
    elif decimal is None:
        problem = f"In column {name}, {quoted(example)} could be a decimal or have a thousands separator"
        doubt = ReadOptions.advice("decimal", f"{problem}. Choose the decimal mark", "point", "comma")
    elif not (found.marks or options.decimal) and (typed := parse_number(example)) and "," in example + decimal:
        guess = f"In {name}, {quoted(example)} was read as {number(typed.value(decimal), 7)}"
        notes.append(ReadOptions.advice("decimal", f"{guess}. If that is wrong, choose the decimal mark"))

    percent_signs = unit == "%" and not given.in_percent
    if percent_signs:
        values /= 100
        notes.append(f"{name} is in percent: 12% is read as 0.12.")
    elif given.percent_signs and (np.abs(values) > 1).any():
        notes.append(f"{name} was fitted with 12% as 0.12, so a new value of 12 without the sign is 1200%.")
    # A workbook's percent cells arrive as fractions, whatever their heading says.
    in_percent = not percent_signs and "%" in heading.name + heading.unit and bool((np.abs(values) > 1).any())
    shown_mark = decimal if found.marks or found.ambiguous else None
    convention = Convention(shown_mark, percent_signs=percent_signs, in_percent=in_percent)
    return Column(heading.name, Kind.NUMBER, values, unit=unit, doubt=doubt, notes=tuple(notes), convention=convention)


def _read_stopwatch(cells: Any, values: Array) -> bool:
    """A stopwatch shows minutes only once it has passed one. Fills those in, if the other cells are under a minute."""
    if not may_contain(cells, b":") or (values >= 60).any():
        return False
    rows = np.flatnonzero(matches(cells, rf"^\s*{_STOPWATCH.pattern}\s*$"))
    values[rows] = read_dates(at(cells, rows), None, True, None).values / 1e6
    return bool(len(rows))


def _dates(heading: Heading, cells: Any, decimal: str, order: str | None, given: Convention) -> Column:
    said = minutes_first_in(" ".join((*heading.spellings, heading.unit)))
    dates = read_dates(cells, order, given.minutes_first if said is None else said, given.earliest_year)
    name, values, doubt = quoted(heading.name), dates.values, ""
    notes = [f"{name} {dates.note}."] if dates.note else []
    if dates.minutes_first is False and said is None and given.minutes_first is None:
        notes = [ReadOptions.advice("rename", f"{name} {dates.note}. For minutes:seconds, put mm:ss in its name")]
    if dates.doubt:
        doubt = ReadOptions.advice("date_order", f"Column {name} {dates.doubt}. Choose the date order", "dmy", "mdy")
    elif dates.lacks_year:
        problem = f"Column {name} seems to hold days without a year. Add the year, or read it as text"
        doubt = ReadOptions.advice("types", problem, "COL=text")

    if dates.earliest_year and (earliest := np.fmin.reduce(values)) < 0:
        first = earliest.astype("M8[us]").astype("M8[Y]")
        notes.append(f"The two-digit years in {name} were read as starting in {first}.")

    has_serials = False
    if given.serial_dates and np.isnan(values).any():
        serials, taken_for = from_serials(np.where(np.isnan(values), read_numbers(cells, decimal).values, np.nan))
        if has_serials := bool(np.isfinite(serials).any()):
            values = np.where(np.isnan(values), serials, values)
            notes.append(f"The numbers in {name} were read as {taken_for}.")
    convention = Convention(None, dates.order, said or dates.minutes_first, has_serials, dates.earliest_year)
    return Column(
        heading.name,
        Kind.DATE,
        values,
        doubt=doubt,
        notes=tuple(notes),
        clock_only=dates.clock_only,
        convention=convention,
    )
