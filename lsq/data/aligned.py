"""Columns lined up with spaces, rewritten with one tab between cells."""

import re

from lsq.data.dates import is_date
from lsq.data.numbers import parse_number

_WIDE_GAP = r" {2,}"
_NOT_PLAIN = re.compile(r"[^-+.,0-9eE \t]")
_CELL = re.compile(r'"[^"]*"|\S*\d[-/.]\d+ \d\d?:\d\d\S*(?: [AP]M)?|\S+')  # quoted, a date with its time, or a word
_NAME = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?')  # with its unit


def as_tab_separated(text: str, sample: list[str]) -> str:
    """`sample` holds lines of data. Where they all use wide gaps, a single space stands inside a cell."""
    wide = [re.split(_WIDE_GAP, line.strip()) for line in sample]
    width = len(wide[-1])
    uses_wide_gaps = width > 1 and all(len(cells) == width and not any(map(_holds_two_values, cells)) for cells in wide)
    if not uses_wide_gaps:
        width = len(_CELL.findall(sample[-1]))

    def rewritten(line: str) -> str:
        if not _NOT_PLAIN.search(line):
            return "\t".join(line.split())
        by_gaps = re.split(_WIDE_GAP, line.strip())
        if uses_wide_gaps and len(by_gaps) == width and not any(map(_holds_two_values, by_gaps)):
            return "\t".join(by_gaps)
        cells = _CELL.findall(line)
        if len(cells) > width and not parse_number(cells[-1]):
            names = re.sub(r"^\s*[#%] +", "", line)
            fitting = (
                found for found in (re.split(_WIDE_GAP, names.strip()), _NAME.findall(names)) if len(found) == width
            )
            if found := next(fitting, None):
                return "# " * (names != line) + "\t".join(found)
        return "\t".join(cells)

    return "\n".join(map(rewritten, re.split(r"\r\n|\r|\n", text)))


def _holds_two_values(cell: str) -> bool:
    return " " in cell and not is_date(cell) and sum(parse_number(word) is not None for word in cell.split()) > 1
