"""Excel and OpenDocument workbooks: bytes to a Grid."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from lsq.base import MAX_DESIGN_CELLS, MAX_UNPACKED_BYTES, MEGABYTE, InputError
from lsq.data.grid import Grid, layout_of
from lsq.data.layout import HEAD_ROWS, Row
from lsq.data.table import Reading, ReadOptions, find_column
from lsq.wording import listing, quoted

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


@contextmanager
def _opened(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if data.startswith(_ZIP):
            _check_size(data)
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError("This is not a workbook that can be opened: it is damaged, locked or an archive.") from None


def sheet_names(data: bytes) -> list[str]:
    """Empty if the workbook cannot be opened."""
    with suppress(InputError), _opened(data) as book:
        return book.sheet_names
    return []


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    with _opened(data) as book:
        sheets = tuple(book.sheet_names)
        for sheet in sheets if options.sheet is None else [_find_sheet(options.sheet, sheets)]:
            cells = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
            if sum(isinstance(cell, float | int) for row in cells[:HEAD_ROWS] for cell in row) > 1:
                break

    rows: list[Row] = [[_text(cell) for cell in row] for row in cells]
    layout = layout_of(rows[:HEAD_ROWS], list(range(1, HEAD_ROWS + 1))[: len(rows)], options)
    body = rows[layout.first_data :]
    columns = [pa.chunked_array([[row[j] for row in body]], pa.string()) for j in range(len(layout.names))]
    reading = Reading(sheet=sheet, header=0 if layout.header is None else layout.header + 1)
    chose = options.sheet is None and len(sheets) > 1
    notes = (f"Read the sheet {quoted(sheet)}, one of {len(sheets)} (--sheet).",) if chose else ()
    return Grid(columns, np.arange(len(body)) + layout.first_data + 1, layout, reading, {}, notes)


def _find_sheet(wanted: str, sheets: tuple[str, ...]) -> str:
    try:
        return sheets[find_column(wanted, [(sheet,) for sheet in sheets])]
    except InputError:
        raise InputError(
            f"There is no sheet {quoted(wanted)}. The sheets are {listing(map(quoted, sheets))}."
        ) from None


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"The workbook unpacks to over {MAX_UNPACKED_BYTES // MEGABYTE} MB, the limit.")
        # One cell in a far corner makes the library allocate the whole rectangle.
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MAX_DESIGN_CELLS:
                    raise InputError(f"A sheet spans more than {MAX_DESIGN_CELLS:,} cells, the limit.")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps a stored 1.234 from ever passing for 1234.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell).removesuffix(".0"))
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell)
