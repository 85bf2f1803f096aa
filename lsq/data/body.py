"""The rows of a text file below its header: straight to numbers if they are all plain, otherwise as text."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lsq.base import MEGABYTE, Array, Indices, InputError
from lsq.data.layout import is_comment
from lsq.wording import count


def parse_plain_numbers(utf8: bytes, start: int, separator: str, decimal: str, width: int) -> list[Array] | None:
    """None as soon as one row holds anything but `width` plain numbers."""
    end = len(utf8) - 1000 + len(utf8[-1000:].rstrip())
    cuts = {utf8.find(b"\n", near, end) + 1 or end for near in range(start + 2 * MEGABYTE, end, 2 * MEGABYTE)}

    def parse(span: tuple[int, int]) -> Array:
        block: Array = pd.read_csv(
            io.BytesIO(utf8[slice(*span)]),
            sep=separator,
            decimal=decimal,
            header=None,
            dtype=float,
            na_filter=False,
            skip_blank_lines=False,
            low_memory=False,
        ).to_numpy()
        if block.shape[1] != width:
            raise ValueError("ragged")
        return block

    pool = ThreadPoolExecutor(2)
    try:
        blocks = list(pool.map(parse, pairwise(sorted({start, *cuts, end}))))
        return list(pool.map(lambda j: np.concatenate([block[:, j] for block in blocks]), range(width)))
    except ValueError:
        return None
    finally:
        pool.shutdown(cancel_futures=True)


def parse_text(
    utf8: bytes, start: int, separator: str, width: int, first_line: int, pad: bool
) -> tuple[list[Any], Indices, dict[int, str]]:
    """The columns, each row's line, and by line the rows that do not fit. `pad` fills up short rows."""
    has_quotes = utf8.find(b'"', start) >= 0
    names = [str(position) for position in range(width)]
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(utf8)[start:]),
            # Only a single thread knows the number of a ragged row.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * MEGABYTE),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        mended = {
            position: next(csv.reader(io.StringIO(text, newline=""), delimiter=separator), [])
            for position, text in ragged.items()
        }
    except (pa.ArrowInvalid, csv.Error):
        raise InputError("The file has a quote that is never closed, or a row over 2 MB.") from None

    columns, misfits = parsed.columns, {}
    total = parsed.num_rows + len(mended)
    if mended:
        for position, cells in mended.items():
            if any(cell.strip() for cell in cells[width:]) or not pad:
                misfits[position] = (
                    "a comment" if is_comment(cells[0]) else f"{count(len(cells), 'cell')}, where the table has {width}"
                )
        in_place = np.delete(np.arange(total), list(mended))
        order = np.argsort(np.concatenate([in_place, list(mended)]))
        padded = [cells + [""] * width for cells in mended.values()]
        columns = [
            pa.chunked_array([*column.chunks, pa.array([cells[j] for cells in padded], pa.string())]).take(order)
            for j, column in enumerate(columns)
        ]
    lines = np.arange(first_line, first_line + total)
    if has_quotes:
        lines = _past_line_breaks(columns, lines, separator)
    skipped = {int(lines[position]): reason for position, reason in misfits.items()}
    if skipped:
        kept = np.delete(np.arange(total), list(misfits))
        columns, lines = [column.take(kept) for column in columns], lines[kept]
    return columns, lines, skipped


def _past_line_breaks(columns: list[Any], lines: Indices, separator: str) -> Indices:
    """Allow for line breaks inside quoted cells, and refuse a stray quote that swallows rows."""
    breaks = np.zeros(len(lines), dtype=int)
    for column in columns:
        found = pc.or_(pc.match_substring(column, "\n"), pc.match_substring(column, "\r")).to_numpy()
        for position in np.flatnonzero(found).tolist():
            inner = re.split(r"\r\n|\r|\n", column[position].as_py())[1:]
            breaks[position] += len(inner)
            row_like = rf"(^|{re.escape(separator)})-?[\d.]+({re.escape(separator)}|$)"
            if any(line.count(separator) == len(columns) - 1 and re.search(row_like, line) for line in inner):
                line = lines[position] + breaks[:position].sum()
                raise InputError(f"Line {line} has a quote that is not closed, and it swallows the rows below.")
    shifted: Indices = lines + np.cumsum(breaks) - breaks
    return shifted
