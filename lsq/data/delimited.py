"""Text files: bytes to a Grid."""

import csv
import io
import re
from itertools import islice
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lsq.base import MAX_COLUMNS, MEGABYTE, Indices, InputError
from lsq.data.grid import Grid, layout_of
from lsq.data.layout import HEAD_ROWS, Row, is_comment
from lsq.data.numbers import parse_number
from lsq.data.table import Reading, ReadOptions
from lsq.wording import quoted

ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5", "cp1252"]
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NOT_TEXT = "This is not a table: it holds binary data, or text in an unknown encoding (--encoding)."


def read_delimited(data: bytes, options: ReadOptions) -> Grid:
    utf8, encoding = _as_utf8(data, options.encoding)
    raw_head = [match[0] for match in islice(_LINE.finditer(utf8, 0, 8 * MEGABYTE), HEAD_ROWS)]
    head = [line.decode(errors="replace").lstrip("\ufeff") for line in raw_head]
    opening = "".join(head[:50])
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", opening)) > len(opening) / 20 or opening.startswith("%PDF"):
        raise InputError(_NOT_TEXT)
    if not "".join(head).strip():
        raise InputError("The file is empty.")

    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', head[0], re.IGNORECASE)
    if declared:
        head[0] = "\n"
    separator = options.separator or (declared[1] if declared else _separator(head))
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"{quoted(separator)} cannot separate columns. Use {', '.join(SEPARATORS)}.")
    rows, lines = _records(head, separator)
    layout = layout_of(rows, lines, options)

    first_line = lines[layout.first_data]
    start = sum(map(len, raw_head[: first_line - 1])) or (3 if utf8.startswith(b"\xef\xbb\xbf") else 0)
    body = memoryview(utf8)[start:]
    has_quotes = utf8.find(b'"', start) >= 0
    if separator == " ":
        body = memoryview(re.sub(rb"(?<![^\r\n]) | (?![^\r\n])", b"", re.sub(rb"[ \t]+", b" ", body)))
    elif has_quotes:
        mark = re.escape(separator.encode())
        if re.search(mark + rb' +"', b"".join(raw_head)):
            body = memoryview(re.sub(b"(" + mark + rb') +"', rb'\1"', bytes(body)))
    columns, row_lines, skipped = _parse(body, separator, len(layout.names), first_line, has_quotes)
    header = 0 if layout.header is None else lines[layout.header]
    guessed = not options.encoding and not encoding.startswith("utf")
    notes = (f"The text was read as {encoding}. If names look wrong, choose the encoding (--encoding).",) * guessed
    return Grid(columns, row_lines, layout, Reading(encoding, separator, header=header), skipped, notes)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding:
        try:
            return data.decode(encoding).encode(), encoding
        except (LookupError, UnicodeError):
            raise InputError(f"The file cannot be read with the encoding {quoted(encoding)}.") from None
    best = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    if best is None:
        raise InputError(_NOT_TEXT)
    return data if best.encoding == "utf_8" else str(best).encode(), best.encoding


def _separator(head: list[str]) -> str:
    """CleverCSV decides, from rows of the table itself: not titles, comments or padding."""
    lines = [line.strip(" \r\n") for line in head if line.strip() and not is_comment(line)]
    sample = "\n".join(_without_values(line[:2000]) for line in lines[-min(12, max(3, len(lines) // 2)) :])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS.values())) if sample else None
    return (dialect and dialect.delimiter) or ","


def _without_values(line: str) -> str:
    """The commas and spaces in "1.234,5 €" belong to the number, and must not pass for separators."""
    line = re.sub(r" ?([,;\t|]) ?", r"\1", re.sub(" +", " ", re.sub(r'"[^"]*"', "0", line)))
    for gap, enough in ((r"[;\t|]", any), (" ", all), (",", any)):
        cells = re.split(gap, line)
        if len(cells) > 1 and enough(map(parse_number, cells)):
            return re.sub(f"((?!{gap}).)+", "0", line)
    return line


def _records(head: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The head's rows, and the line on which each starts."""
    # A quote in a comment opens nothing.
    text = [line.replace('"', "") if is_comment(line) and line.count('"') % 2 else line for line in head]
    if separator == " ":
        text = [" ".join(line.split()) for line in text]
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error:
        raise InputError(
            f"Line {lines[-1]} has a quote that is never closed, a cell over 128 kB, "
            f"or more than {MAX_COLUMNS:,} columns."
        ) from None
    if separator == " ":
        # In aligned text, a single space may stand inside a name.
        width = len(next(row for row in reversed(rows) if row))
        for position, line in enumerate(lines[:-1]):
            for gap in (r"\s{2,}|\t", r"\s+(?![\s(\[])"):
                if len(rows[position]) > width == len(cells := re.split(gap, head[line - 1].strip("# \r\n"))):
                    rows[position] = cells if not re.search(r"\d\s+\d", head[line - 1]) else rows[position]
    return rows, lines[:-1]


def _parse(
    body: memoryview, separator: str, width: int, first_line: int, has_quotes: bool
) -> tuple[list[Any], Indices, dict[int, str]]:
    names = [str(position) for position in range(width)]
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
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

    columns, too_long = parsed.columns, {}
    total = parsed.num_rows + len(mended)
    if mended:
        for position, cells in mended.items():
            if any(cell.strip() for cell in cells[width:]):
                too_long[position] = (
                    "a comment" if is_comment(cells[0]) else f"{len(cells)} cells, where the table has {width}"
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
    skipped = {int(lines[position]): reason for position, reason in too_long.items()}
    if skipped:
        kept = np.delete(np.arange(total), list(too_long))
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
    return lines + np.cumsum(breaks) - breaks
