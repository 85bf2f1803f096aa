"""Text files: bytes to a Grid."""

import codecs
import csv
import re
from dataclasses import replace
from itertools import islice

import charset_normalizer
import clevercsv
import numpy as np

from lsq.base import MAX_COLUMNS, MEGABYTE, InputError
from lsq.data.aligned import as_tab_separated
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
    head, sizes = _head(utf8)
    opening = "".join(head[:50])
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", opening)) > len(opening) / 20 or opening.startswith("%PDF"):
        raise InputError(_NOT_TEXT)
    if not "".join(head).strip():
        raise InputError("The file is empty.")

    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', head[0], re.IGNORECASE)
    chosen = options.separator or (declared[1] if declared else _separator(head))
    if len(chosen) != 1 or chosen in '"\r\n':
        raise InputError(f"{quoted(chosen)} cannot separate columns. Use {', '.join(SEPARATORS)}.")
    regular, separator = _regular(utf8, chosen, head)
    if regular is not utf8:
        utf8, (head, sizes) = regular, _head(regular)
    rows, lines = _records(["", *head[1:]] if declared else head, separator)
    layout = layout_of(rows, lines, options, commas=separator == ",")

    first_line, width = lines[layout.first_data], len(layout.names)
    start = sum(sizes[: first_line - 1]) or (3 if utf8.startswith(codecs.BOM_UTF8) else 0)
    reading = Reading(encoding, chosen, header=0 if layout.header is None else lines[layout.header])
    guessed = not options.encoding and not encoding.startswith("utf")
    notes = (f"The text was read as {encoding}. If names look wrong, choose the encoding (--encoding).",) * guessed

    # A short file may end in a totals row of plain numbers, and gains nothing from the fast road.
    is_long = len(head) == HEAD_ROWS and len(utf8) > 20 * sum(sizes)
    decimal = is_long and _plain_decimal(rows[layout.first_data :][:20], separator, options)
    if decimal and (numbers := parse_plain_numbers(utf8, start, separator, decimal, width)):
        row_lines = np.arange(first_line, first_line + len(numbers[0]))
        return Grid(numbers, row_lines, layout, replace(reading, decimal=decimal), {}, notes)
    # Between spaces an empty cell leaves no trace, so a short row cannot be lined up.
    columns, lines_kept, skipped = parse_text(utf8, start, separator, width, first_line, pad=chosen != " ")
    return Grid(columns, lines_kept, layout, reading, skipped, notes)


def _head(utf8: bytes) -> tuple[list[str], list[int]]:
    """The first lines, and the size of each in bytes."""
    raw = [match[0] for match in islice(_LINE.finditer(utf8, 0, 8 * MEGABYTE), HEAD_ROWS)]
    return [line.decode(errors="replace").lstrip("\ufeff") for line in raw], list(map(len, raw))


def _regular(utf8: bytes, separator: str, head: list[str]) -> tuple[bytes, str]:
    """The same lines in the strict form that the parsers take, and its separator."""
    if separator == " ":
        return as_tab_separated(utf8.decode("utf-8-sig"), _sample(head)).encode(), "\t"
    if not separator.isascii():
        return utf8.replace(separator.encode(), b"\t"), "\t"
    if f'{separator} "' in "".join(head):
        return re.sub(b"(" + re.escape(separator.encode()) + rb') +"', rb'\1"', utf8), separator
    return utf8, separator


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


def _sample(head: list[str]) -> list[str]:
    """Lines of the table itself: the lower ones with digits, not titles, comments or footnotes."""
    lines = [line.strip(" \r\n") for line in head[-200:] if line.strip() and not is_comment(line)]
    lines = [line for line in lines if re.search(r"\d", line)] or lines or [line.strip() for line in head[-3:]]
    return lines[-min(12, max(3, len(lines) // 2)) :]


def _separator(head: list[str]) -> str:
    commas_in_names = any(re.search(r"[^\W\d].*,", line[:200]) for line in head[:50])
    masked = "\n".join(_without_values(line[:2000].replace("\0", ""), commas_in_names) for line in _sample(head))
    dialect = clevercsv.Detector().detect(masked, delimiters=[*SEPARATORS.values(), "，"]) if masked else None
    return (dialect and dialect.delimiter) or ","


def _without_values(line: str, commas_in_names: bool) -> str:
    """The commas and spaces in "1.234,5 €" belong to the number, and must not pass for separators."""
    line = re.sub(r" ?([,;\t|]) ?", r"\1", re.sub(" +", " ", re.sub(r'"[^"]*"', "0", line)))
    # "1 234,5" is two numbers split at either mark.
    for gap, enough in ((r"[;\t|，]", any), ("," if commas_in_names else " ", all), (" ", all), (",", any)):
        cells = re.split(gap, line)
        if len(cells) > 1 and enough(map(parse_number, cells)):
            return re.sub(f"((?!{gap}).)+", "0", line)
    return line


def _records(head: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The head's rows, and the line on which each starts."""
    # A quote in a comment opens nothing.
    text = [line.replace('"', "") if is_comment(line) and line.count('"') % 2 else line for line in head]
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
    return rows, lines[:-1]
