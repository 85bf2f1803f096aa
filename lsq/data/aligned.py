"""Columns lined up with spaces or runs of tabs, rewritten with one tab between cells."""

import re
import statistics

from lsq.data.cells import filled, has_value, is_comment, is_phrase, is_value

_WIDE_GAP = r"\s{2,}|\t"
_NOT_PLAIN = re.compile(r"[^-+.,0-9eE \t]")
_CELL = re.compile(r'"[^"]*"|\S*\d[-/.]\d+ \d\d?:\d\d\S*(?: [AP]M)?|\S+')  # quoted, a date with its time, or a word
_NAME = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?')  # with its unit
_MARK = re.compile(r"\s*(#+|%|//)? *(\w+ ?[:=] +)?")  # of a comment, and a label before the names


def _usual_lines(head: list[str]) -> tuple[list[str], str]:
    """The lines of data that have the usual number of values, and the line of words above the first of them."""
    lines = [line.rstrip("\r\n") for line in head[:300] if line.strip()]
    counts = [0 if is_comment(line) else sum(map(is_value, line.split())) for line in lines]
    usual = max(statistics.multimode(filter(None, counts)), default=0)
    data = [line for line, count in zip(lines, counts, strict=True) if count == usual]
    first = counts.index(usual) if lines else 0
    return data, lines[first - 1] if first and not counts[first - 1] else ""


def tabs_only_align(head: list[str]) -> bool:
    """Whether tabs are mere white space: the lines have equally many cells, but not equally many tabs."""
    data, names = _usual_lines(head)
    rows = [line.split("\t") for line in data]
    if any(_holds_two_values(cell.strip()) for row in rows for cell in row):
        return not any(map(_holds_two_values, names.split("\t"))) and len({len(line.split()) for line in data}) == 1
    if not rows or len({len(filled(row)) for row in rows}) > 1:
        return False
    width, name_cells = len(filled(rows[0])), names.lstrip("# ").split("\t")
    if len(name_cells) == 1 and len(names.lstrip("# ").split()) == width > 1:
        return True
    if len(filled(name_cells)) > width:
        return False
    rows += [name_cells] if len(filled(name_cells)) == width else []
    reach = {max(j for j, cell in enumerate(row) if cell.strip()) for row in rows}
    return len(reach) > 1 and len(set(map(len, rows))) > 1


def as_tab_separated(text: str, head: list[str]) -> str:
    """Where the lines of data all use wide gaps, a single space stands inside a cell."""
    data = _usual_lines(head)[0]
    by_gaps = [re.split(_WIDE_GAP, line.strip()) for line in data]
    uses_wide_gaps = all(len(cells) > 1 and not any(map(_holds_two_values, cells)) for cells in by_gaps)
    width = min(statistics.multimode(map(len, by_gaps if uses_wide_gaps else map(_CELL.findall, data))))

    def rewritten(line: str) -> str:
        if not _NOT_PLAIN.search(line):
            return "\t".join(line.split())
        cells = re.split(_WIDE_GAP, line.strip())
        if not has_value(line.split()[-1:]) and not has_value(cells) and (names := _names(line, width, data[0])):
            return names
        if uses_wide_gaps and len(cells) >= width and not any(map(_holds_two_values, cells)):
            return "\t".join(cells)
        return "\t".join(_CELL.findall(line))

    return "\n".join(map(rewritten, re.split(r"\r\n|\r|\n", text)))


def _names(line: str, width: int, data: str) -> str | None:
    """A line of words, split so as to give one name to each column if it can be."""
    mark = _MARK.match(line)
    assert mark is not None
    comment = "# " if mark[1] else ""
    label = f"{mark[2].strip()}\t" if mark[2] else ""
    if comment and is_phrase(line[mark.end(1) :].strip()):
        return line.strip()
    for start, lead in ((mark.end(), comment or label), (max(mark.end(1), 0), comment)):
        text = line[start:].strip()
        groups = re.split(_WIDE_GAP, text)
        if len(groups) == width:
            return lead + "\t".join(groups)
        names = list(_NAME.finditer(line, start))
        if len(names) == width:
            is_laid_out = comment and len(groups) > 1 and "\t" not in line + data
            if is_laid_out and not _stand_over(names, list(_CELL.finditer(data))):
                return comment + " ".join(text.split())
            return lead + "\t".join(name[0] for name in names)
    return None


def _stand_over(names: list[re.Match[str]], cells: list[re.Match[str]]) -> bool:
    """Whether each name reaches into the room between its column's neighbours."""
    starts, ends = [0, *(cell.end() for cell in cells)], [*(cell.start() for cell in cells[1:]), 10**9]
    return all(name.end() > start and name.start() < end for name, start, end in zip(names, starts, ends, strict=False))


def _holds_two_values(cell: str) -> bool:
    return " " in cell and sum(map(is_value, cell.split())) > 1 and not is_value(cell)
