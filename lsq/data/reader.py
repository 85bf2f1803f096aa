"""The ways in: a path, bytes, or a DataFrame."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lsq import progress
from lsq.base import MAX_COLUMNS, MAX_FILE_BYTES, MEGABYTE, Indices, InputError
from lsq.data.cells import is_value
from lsq.data.columns import decimal_mark, read_column, survey
from lsq.data.dates import microseconds
from lsq.data.delimited import SEPARATORS, read_delimited, text_source
from lsq.data.encoding import as_utf8
from lsq.data.excerpt import marked, unmarked
from lsq.data.extent import data_rows
from lsq.data.grid import Grid
from lsq.data.headings import Heading, frame_headings
from lsq.data.layout import Layout
from lsq.data.table import Column, Convention, Kind, Line, ReadOptions, Table, find_column, folded
from lsq.data.workbook import is_workbook, read_workbook, workbook_source
from lsq.wording import count, quoted

DECIMAL_MARKS = {"point": ".", "comma": ","}
DATE_ORDERS = ("dmy", "mdy")
_DEFAULTS = ReadOptions()


def read_table(path: str | PathLike[str], **options: Any) -> Table:
    """Read a CSV, text file or workbook. The keywords are those of `ReadOptions`."""
    return read_bytes(read_file(path), Path(path).name, ReadOptions(**options))


def read_file(path: str | PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = Path(path).stat().st_size
            _check_size(size)
            return file.read(size or MAX_FILE_BYTES + 1)  # a pipe reports no size
    except OSError as error:
        raise InputError(f"Cannot open {quoted(Path(path).name or str(path))}: {error.strerror}.") from None


def read_bytes(data: bytes, name: str, options: ReadOptions = _DEFAULTS) -> Table:
    _check_size(len(data))
    options = _checked(options)
    progress.report("Reading the file…", 0)
    table = _table(name, (read_workbook if is_workbook(data) else read_delimited)(data, options), options)
    if len(data) > 50 * MEGABYTE:
        release_memory()
    return table


def raw_lines(data: bytes, options: ReadOptions = _DEFAULTS) -> tuple[Line, ...]:
    """The first and last lines of a file that was refused. Empty if it has no lines to show."""
    try:
        _check_size(len(data))
        if is_workbook(data):
            return unmarked(workbook_source(data, options))
        return unmarked(text_source(as_utf8(data, options.encoding)[0])) if data else ()
    except InputError:
        return ()


def release_memory() -> None:
    """Arrow's allocator and the system's both hold on to freed memory until asked."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is larger than {MAX_FILE_BYTES // MEGABYTE} MB, which is the limit.")


def _checked(options: ReadOptions) -> ReadOptions:
    """Accept the names that the flags use as well as the characters."""
    separator = (SEPARATORS | {r"\t": "\t"}).get(options.separator or "", options.separator)
    decimal = DECIMAL_MARKS.get(options.decimal or "", options.decimal)
    if decimal not in (None, *DECIMAL_MARKS.values()):
        raise InputError("The decimal mark must be point or comma.")
    if options.date_order not in (None, *DATE_ORDERS):
        raise InputError("The date order must be dmy or mdy.")
    if not set(options.types.values()) <= set(Kind):
        raise InputError("A column's type must be number, date or text.")
    _check_lines(options)
    codes = [options.missing] if isinstance(options.missing, str | int | float) else options.missing
    return replace(options, separator=separator, decimal=decimal, missing=tuple(str(c).strip() for c in codes))


def _check_lines(options: ReadOptions) -> None:
    if (options.header or 0) < 0:
        raise InputError(
            ReadOptions.advice("header", "Lines count from 1. Choose the line of the names, or 0 for none")
        )
    least = (options.header or 0) + 1
    for field, line in (("first_row", options.first_row), ("last_row", options.last_row)):
        if line is not None and line < least:
            problem = f"The data cannot {'start' if field == 'first_row' else 'end'} before line {least}"
            raise InputError(ReadOptions.advice(field, f"{problem}. Choose a later line"))
        least = line or least


def _table(name: str, grid: Grid, options: ReadOptions) -> Table:
    grid, skipped = data_rows(grid, options)
    if not len(grid.lines):
        raise InputError("The file has no rows of data.")
    columns = _columns(grid, options)
    while len(columns) > 1 and columns[-1].name == f"column {len(columns)}" and _is_blank(columns[-1]):
        columns.pop()
    marks = {column.convention.decimal for column in columns} - {None}
    reading = replace(grid.reading, decimal=options.decimal or ("," if marks == {","} else "."))
    notes = (*grid.notes, *_layout_notes(grid.layout, options))
    excerpt = marked(grid.source, grid.layout, grid.lines)
    return Table(name, tuple(columns), grid.lines, reading, skipped, notes, options, excerpt)


def _layout_notes(layout: Layout, options: ReadOptions) -> list[str]:
    notes = []
    if layout.names_line > 1:
        notes.append(
            f"The names are on line {layout.names_line}; {count(layout.names_line - 1, 'line')} above skipped."
        )
    elif not layout.names_line and layout.first_line > 1 and options.header is None:
        found = f"No names were found that fit the columns, and {count(layout.first_line - 1, 'line')} above the data"
        notes.append(ReadOptions.advice("header", f"{found} skipped. If there are names, choose their line"))
    for line, cells in layout.header.items():
        if line > layout.names_line > 0 and sum(map(is_value, cells)) > 1:
            found = f"Line {line} was taken for settings. If it is data, start there"
            notes.append(ReadOptions.advice("first_row", found, str(line)))
    if layout.has_row_labels:
        notes.append("The header is one name short, so the first column was taken for row labels.")
    if options.first_row or options.last_row:
        end = f"line {options.last_row}" if options.last_row else "the end"
        notes.append(f"The data was read from line {layout.first_line} to {end}.")
    return notes


def _renamed(headings: list[Heading], options: ReadOptions) -> list[Heading]:
    """Each old name stays as an alias."""
    spellings = [heading.spellings for heading in headings]
    new = {find_column(key, spellings): " ".join(name.split()) for key, name in options.rename.items()}
    names = [new.get(j, heading.name) for j, heading in enumerate(headings)]
    for name in new.values():
        if not name or [*map(folded, names)].count(folded(name)) > 1:
            problem = f"Two columns cannot both be called {quoted(name)}" if name else "A name cannot be empty"
            raise InputError(ReadOptions.advice("rename", f"{problem}. Choose another name"))
    for j, name in enumerate(names):
        # New rows may still use the name that a feature had in its file.
        feature = options.expected_name(name)
        if feature and name not in options.expected and feature not in names:
            names[j] = feature
    return [
        heading if name == heading.name else replace(heading, name=name, aliases=heading.spellings)
        for name, heading in zip(names, headings, strict=True)
    ]


def _columns(grid: Grid, options: ReadOptions) -> list[Column]:
    headings = _renamed(grid.layout.headings, options)
    # New rows without names hold the features in their order.
    by_position = not grid.layout.names_line and len(headings) == len(options.expected)
    features = list(options.expected) if by_position else [heading.name for heading in headings]
    spellings = [heading.spellings for heading in headings]
    chosen = {find_column(key, spellings): Kind(kind) for key, kind in options.types.items()}
    surveys = [
        survey(cells, options, chosen.get(j) or options.expected.get(features[j]))
        for j, cells in enumerate(grid.columns)
    ]
    marks = set().union(*(found.marks for found in surveys))

    def read(j: int) -> Column:
        given = options.conventions.get(features[j], Convention(serial_dates=j in chosen))
        decimal = options.decimal or decimal_mark(surveys[j], marks, grid.reading.separator, given.decimal)
        column = read_column(headings[j], grid.columns[j], surveys[j], decimal, options, given)
        grid.columns[j] = None  # the text is larger than the numbers, so let it go early
        return column

    columns = []
    with ThreadPoolExecutor(4) as pool:
        for column in pool.map(read, range(len(surveys))):
            columns.append(column)
            progress.report("Reading the file", len(columns) / len(surveys))
    return columns


def _is_blank(column: Column) -> bool:
    return not column.unread and column.is_empty


def from_frame(
    frame: pd.DataFrame, name: str = "data", lines: Indices | None = None, options: ReadOptions = _DEFAULTS
) -> Table:
    """Numeric columns are used as they are, without a copy; text is read as it would be in a file."""
    if frame.shape[1] > MAX_COLUMNS:
        raise InputError(f"The table has more than {MAX_COLUMNS:,} columns, which is the limit.")
    if frame.empty:
        raise InputError("The table has no rows of data.")
    headings = _renamed(frame_headings(frame.columns), options)
    columns = [_of_series(own, series, options) for own, (_, series) in zip(headings, frame.items(), strict=True)]
    return Table(name, tuple(columns), np.arange(1, len(frame) + 1) if lines is None else lines)


def _of_series(heading: Heading, series: pd.Series, options: ReadOptions) -> Column:
    kind = Kind.TEXT if series.dtype == "category" else options.expected_kind(heading.name)
    if pd.api.types.is_datetime64_any_dtype(series):
        return Column(
            heading.name, Kind.DATE, microseconds(series), aliases=heading.aliases, heading=heading.stands_under
        )
    if series.dtype.kind in "biuf" and kind in (None, Kind.NUMBER):
        values = series.to_numpy() if series.dtype == np.float64 else series.to_numpy(float, na_value=np.nan)
        return Column(heading.name, Kind.NUMBER, values, aliases=heading.aliases, heading=heading.stands_under)
    cells = pa.chunked_array([series.astype("str").fillna("").tolist()], pa.string())
    found, given = survey(cells, options, kind), options.conventions.get(heading.name, Convention())
    decimal = options.decimal or decimal_mark(found, set(), None, given.decimal)
    return read_column(heading, cells, found, decimal, options, given)
