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
from lsq.data.columns import decimal_mark, read_column, survey
from lsq.data.dates import microseconds
from lsq.data.delimited import SEPARATORS, read_delimited
from lsq.data.grid import Grid, data_rows
from lsq.data.layout import unique_names
from lsq.data.table import Column, Kind, ReadOptions, Table, find_column
from lsq.data.workbook import is_workbook, read_workbook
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
    codes = [options.missing] if isinstance(options.missing, str | int | float) else options.missing
    return replace(options, separator=separator, decimal=decimal, missing=tuple(str(c).strip() for c in codes))


def _table(name: str, grid: Grid, options: ReadOptions) -> Table:
    if grid.is_plain:
        named = zip(grid.layout.names, grid.columns, strict=True)
        columns, decimal = [Column(own, Kind.NUMBER, values) for own, values in named], grid.reading.decimal
    else:
        grid = data_rows(grid, options)
        columns, decimal = _interpret(grid, options)
    labels = zip(columns, grid.layout.units, grid.layout.aliases, strict=True)
    columns = [replace(column, unit=unit or column.unit, aliases=aliases) for column, unit, aliases in labels]
    while len(columns) > 1 and columns[-1].name == f"column {len(columns)}" and _is_blank(columns[-1]):
        columns.pop()
    reading, notes = replace(grid.reading, decimal=decimal), grid.notes
    if reading.header > 1:
        notes += (f"The names are on line {reading.header}; {count(reading.header - 1, 'line')} above skipped.",)
    elif not reading.header and grid.layout.first_data:
        notes += (
            f"No names were found, and {count(grid.layout.first_data, 'line')} above the data skipped (--header).",
        )
    return Table(name, tuple(columns), grid.lines, reading, dict(sorted(grid.skipped.items())), notes, options)


def _interpret(grid: Grid, options: ReadOptions) -> tuple[list[Column], str]:
    """The columns, and the file's decimal mark."""
    layout = grid.layout
    if not len(grid.lines):
        raise InputError("The file has no rows of data.")
    spellings = [(own, *others) for own, others in zip(layout.names, layout.aliases, strict=True)]
    kinds = {find_column(key, spellings): Kind(kind) for key, kind in options.types.items()}
    surveys = [
        survey(cells, options, kinds.get(j) or options.expected_kind(layout.names[j]))
        for j, cells in enumerate(grid.columns)
    ]
    marks = set().union(*(found.marks for found in surveys))

    def read(j: int) -> Column:
        decimal = options.decimal or decimal_mark(surveys[j], marks, grid.reading.separator)
        column = read_column(layout.names[j], grid.columns[j], surveys[j], decimal, options)
        grid.columns[j] = None  # the text is larger than the numbers, so let it go early
        return column

    columns = []
    with ThreadPoolExecutor(2) as pool:
        for column in pool.map(read, range(len(surveys))):
            columns.append(column)
            progress.report("Reading the file", len(columns) / len(surveys))
    return columns, options.decimal or ("," if marks == {","} else ".")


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
    columns = []
    for label, (_, series) in zip(unique_names([str(c) for c in frame.columns]), frame.items(), strict=True):
        if pd.api.types.is_datetime64_any_dtype(series):
            columns.append(Column(label, Kind.DATE, microseconds(series)))
        elif series.dtype.kind in "biuf" and options.expected_kind(label) in (None, Kind.NUMBER):
            values = series.to_numpy() if series.dtype == np.float64 else series.to_numpy(float, na_value=np.nan)
            columns.append(Column(label, Kind.NUMBER, values))
        else:
            cells = pa.chunked_array([series.astype("str").fillna("").tolist()], pa.string())
            found = survey(cells, options, Kind.TEXT if series.dtype == "category" else options.expected_kind(label))
            columns.append(
                read_column(label, cells, found, options.decimal or decimal_mark(found, set(), None), options)
            )
    return Table(name, tuple(columns), np.arange(1, len(frame) + 1) if lines is None else lines)
