"""Text files: bytes to a Grid."""

import csv
import re
from itertools import islice

import charset_normalizer
import clevercsv
import numpy as np

from lsq.base import MAX_COLUMNS, MEGABYTE, InputError
from lsq.data.body import parse_plain_numbers, parse_text
from lsq.data.dates import is_date
from lsq.data.grid import Grid, layout_of
from lsq.data.layout import HEAD_ROWS, Row, is_comment
from lsq.data.numbers import parse_number, proven_marks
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
    header = 0 if layout.header is None else lines[layout.header]
    guessed = not options.encoding and not encoding.startswith("utf")
    notes = (f"The text was read as {encoding}. If names look wrong, choose the encoding (--encoding).",) * guessed

    # A short file may end in a totals row of plain numbers, and gains nothing from the fast road.
    is_long = len(raw_head) == HEAD_ROWS and len(utf8) > start + sum(map(len, raw_head)) * 20
    decimal = is_long and _plain_decimal(rows[layout.first_data :][:20], separator, options)
    if decimal and (numbers := parse_plain_numbers(utf8, start, separator, decimal, len(layout.names))):
        reading = Reading(encoding, separator, header=header, decimal=decimal)
        return Grid(numbers, np.arange(first_line, first_line + len(numbers[0])), layout, reading, {}, notes)

    body = memoryview(utf8)[start:]
    has_quotes = utf8.find(b'"', start) >= 0
    if separator == " ":
        body = memoryview(re.sub(rb"(?<![^\r\n]) | (?![^\r\n])", b"", re.sub(rb"[ \t]+", b" ", body)))
    elif has_quotes:
        mark = re.escape(separator.encode())
        if re.search(mark + rb' +"', b"".join(raw_head)):
            body = memoryview(re.sub(b"(" + mark + rb') +"', rb'\1"', bytes(body)))
    columns, row_lines, skipped = parse_text(body, separator, len(layout.names), first_line, has_quotes)
    return Grid(columns, row_lines, layout, Reading(encoding, separator, header=header), skipped, notes)


def _plain_decimal(rows: list[Row], separator: str, options: ReadOptions) -> str | None:
    """The decimal mark, if these first rows are plain numbers that leave no doubt about it."""
    cells = [cell.strip() for row in rows for cell in row]
    if options.types or options.missing or options.expected or any(map(is_date, rows[0])):
        return None
    if not all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) for cell in cells):
        return None
    marks = {options.decimal} if options.decimal else proven_marks(cells[:200])
    if not marks and separator != ";":
        return "."
    return min(marks) if len(marks) == 1 and separator not in marks else None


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
