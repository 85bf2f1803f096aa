"""Where the names and the data start, judged from the first rows of a file."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest

from lsq.base import MAX_COLUMNS, InputError
from lsq.data.dates import is_date
from lsq.data.numbers import MISSING_NUMBER, SPREADSHEET_ERROR, parse_number
from lsq.data.table import folded

HEAD_ROWS = 1_000
_PROFILE_ROWS = 20
_UNIT = re.compile(
    r"|[(\[].*[)\]]|in .+|-|(?!.*[a-z]{4}).*[%°/µμΩ²³$€£¥℃].*|[a-z]+/[a-z]+\d?"
    r"|[pnumcdkMG]?(m|g|s|l|L|N|V|A|W|J|K|M|Pa|Hz|mol|bar|[oO]hm|eV|Wh|cal)\d?"
    r"|min|h|hr|sec|d|yr|C|F|deg\w*|rad|pp[mb]|rpm|psi|lbs?|ft|in|mph|dB|AU|a\.u\.|USD|EUR|GBP|text|n/a"
    r"|(unit|count|second|minute|hour|day|year|dollar|euro|meter|metre|gram|volt)s?"
)

Row = list[str]


class _Cell(Enum):
    MISSING = auto()
    VALUE = auto()
    QUANTITY = auto()  # a number with a unit; in a column without units it is a name, like "2theta"
    WORD = auto()


@dataclass(frozen=True)
class Layout:
    first_data: int
    header: int | None
    names: list[str]
    units: list[str]
    aliases: list[tuple[str, ...]]
    holds_values: list[bool]


def is_comment(first_cell: str) -> bool:
    text = first_cell.strip()
    return text.startswith(("#", "//", "```")) and not re.fullmatch(SPREADSHEET_ERROR, text)


def _classify(cell: str) -> _Cell:
    if MISSING_NUMBER.fullmatch(cell.strip()):
        return _Cell.MISSING
    typed = parse_number(cell)
    if (typed and not typed.unit) or is_date(cell):
        return _Cell.VALUE
    return _Cell.QUANTITY if typed else _Cell.WORD


def _filled(row: Row) -> int:
    return len(row) - [cell.strip() for cell in row].count("")


def _has_measurement(row: Row) -> bool:
    """A name may be a year, but a row with 31.707 in it is data, whatever else it holds."""
    return any(re.fullmatch(r"\s*-?\d*[.,]\d+\s*", cell) for cell in row)


class _Profile:
    """What a data row looks like, learned from the rows furthest from the top."""

    def __init__(self, rows: list[Row]) -> None:
        typical: list[list[_Cell]] = []
        for row in reversed(rows):
            kinds = [_classify(cell) for cell in row]
            if _Cell.VALUE in kinds or _Cell.QUANTITY in kinds:
                typical.append(kinds)
            if len(typical) == 2 * _PROFILE_ROWS:
                break
        typical = typical[: max(3, (len(typical) + 1) // 2)]
        if not typical:
            raise InputError("The file has no rows of numbers: only names or text.")
        self.width = max(statistics.multimode(len(kinds) for kinds in typical))
        self.accepted: dict[int, set[_Cell]] = {}
        for position, cells in enumerate(zip_longest(*typical, fillvalue=_Cell.MISSING)):
            seen = Counter(cells)
            if position < self.width and seen[_Cell.VALUE] + seen[_Cell.QUANTITY] >= max(seen[_Cell.WORD], 1):
                with_units = seen[_Cell.QUANTITY] >= seen[_Cell.VALUE]
                self.accepted[position] = {_Cell.VALUE, _Cell.QUANTITY} if with_units else {_Cell.VALUE}
        self.usual_values = max(statistics.median_low(self._tally(kinds)[0] for kinds in typical), 1)

    def _tally(self, kinds: list[_Cell]) -> tuple[int, int]:
        present = [(kinds[i], ok) for i, ok in self.accepted.items() if i < len(kinds)]
        values = sum(kind in ok for kind, ok in present)
        return values, sum(kind is not _Cell.MISSING for kind, _ in present) - values

    def tally(self, row: Row) -> tuple[int, int]:
        """How many values and how many words the row has where data rows have values."""
        return self._tally([_classify(cell) for cell in row])

    def is_data(self, row: Row) -> bool:
        values, words = self.tally(row)
        return values >= self.usual_values and not words and len(row) >= min(2, self.width)

    def is_labels(self, row: Row) -> bool:
        values, words = self.tally(row)
        return not values and 2 * words > len(self.accepted) and _filled(row) >= min(2, self.width)


def find_layout(rows: list[Row], header: int | None = None, headerless: bool = False, commas: bool = False) -> Layout:
    """`header` is the position in `rows` of the names, when the user has given it."""
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise InputError(f"The file has more than {MAX_COLUMNS:,} columns, which is the limit.")
    top = 0 if header is None else header + 1
    content = [i for i in range(top, len(rows)) if _filled(rows[i]) and not is_comment(rows[i][0])]
    # Labels such as "#1" make every row look like a comment.
    if not any(_classify(cell) is _Cell.VALUE for i in content[-_PROFILE_ROWS:] for cell in rows[i]):
        content = [i for i in range(top, len(rows)) if _filled(rows[i]) and not rows[i][0].startswith("# ")]
    profile = _Profile([rows[i] for i in content])
    anchor = _first_full_row(rows, content, profile)
    above = [i for i in content if i < anchor]

    units: int | None = None
    if header is not None:
        units = next((i for i in above[:1] if _is_units(rows[i])), None)
    elif not headerless:
        header, units = _header_and_units(rows, above, anchor, profile)
    if header is None:
        first_data = anchor
        while first_data and len(rows[first_data - 1]) == profile.width:
            values, words = profile.tally(rows[first_data - 1])
            if not values or (words and not headerless and not _has_measurement(rows[first_data - 1])):
                break
            first_data -= 1
    else:
        first_data = max(header, units or 0) + 1

    names = [] if header is None else _header_cells(rows[header], profile.width, rows[anchor])
    if commas and header is not None:
        _refuse_split_numbers(rows[header], rows[anchor])
    elif commas and not headerless and above and _filled(rows[above[-1]]) > 1 and "." not in "".join(rows[anchor]):
        _refuse_split_numbers(rows[above[-1]], rows[anchor])
    width = max(profile.width, len(names))
    unit_cells = [] if units is None else _unit_cells(rows[units])
    label_rows = [rows[i] for i in ([*above, header] if header is not None else []) if i < first_data]
    return Layout(
        first_data,
        header,
        unique_names(_padded(names, width)),
        _padded(unit_cells, width),
        [tuple(row[j] for row in label_rows[-3:] if len(row) == width and row[j]) for j in range(width)],
        [j in profile.accepted for j in range(width)],
    )


def layout_below(rows: list[Row], header: int, holds_values: list[bool]) -> Layout:
    """The layout when the names and the types are known beforehand."""
    width = len(holds_values)
    below = rows[header + 1 : header + 2]
    if not below:
        raise InputError("The file has no rows of data.")
    has_units = any(holds_values) and _is_units(below[0]) and _Cell.VALUE not in map(_classify, below[0])
    units = _unit_cells(below[0]) if has_units else []
    names = unique_names(rows[header])
    return Layout(header + 1 + has_units, header, names, _padded(units, width), [()] * width, holds_values)


def _unit_cells(row: Row) -> Row:
    return [cell.strip(" ()[]-") for cell in row]


def _first_full_row(rows: list[Row], content: list[int], profile: _Profile) -> int:
    anchor = next((i for i in content if profile.is_data(rows[i])), None)
    if anchor is None:
        return next((i for i in content if profile.tally(rows[i])[0]), content[0])
    later = [i for i in content if i > anchor]
    if later and _is_numbered_header(rows[anchor], rows[later[0]], profile):
        return later[0]
    # Export details such as "Runs,4" can pass for data until the names follow.
    has_names = any(profile.is_labels(rows[i]) for i in content if i < anchor)
    for before, i in enumerate(later[:_PROFILE_ROWS], 1):
        below = later[before:]
        after_blank = not _filled(rows[i - 1])
        set_apart = (after_blank and not has_names) if 0 in profile.accepted else (after_blank or not has_names)
        if set_apart and len(below) > before and profile.is_labels(rows[i]) and not _recurs(rows, i):
            return next((j for j in below if profile.is_data(rows[j])), below[0])
    return anchor


def _recurs(rows: list[Row], position: int) -> bool:
    """Whether the row starts like another, as a category does and a name does not."""
    return bool(rows[position][0]) and sum(row[:1] == rows[position][:1] for row in rows) > 1


def _is_numbered_header(row: Row, following: Row, profile: _Profile) -> bool:
    """Years as column names, or the ",0,1" that pandas writes for a frame without names."""
    if len(row) > 2 and row == ["", *map(str, range(len(row) - 1))]:
        return True

    def years(cells: Row) -> list[bool]:
        return [bool(re.fullmatch(r"(19|20)\d\d", cells[i].strip())) for i in profile.accepted if i < len(cells)]

    return 0 not in profile.accepted and len(years(row)) > 1 and all(years(row)) and not any(years(following))


def _header_and_units(
    rows: list[Row], above: list[int], anchor: int, profile: _Profile
) -> tuple[int | None, int | None]:
    labels = [i for i in above if profile.is_labels(rows[i])]
    nearest = above[-1] if above else None
    if nearest is not None and _filled(rows[nearest]) >= profile.width - 1 and nearest not in labels:
        values, words = profile.tally(rows[nearest])
        named_by_numbers = values and _is_numbered_header(rows[nearest], rows[anchor], profile)
        has_names = labels and labels[-1] + 1 == nearest
        if named_by_numbers or (words and _filled(rows[nearest]) >= profile.width and not has_names):
            is_bad_row = values and not named_by_numbers and (labels or _has_measurement(rows[nearest]))
            labels = labels if is_bad_row else [nearest]
    if not labels:
        commented = anchor and rows[anchor - 1] and is_comment(rows[anchor - 1][0])
        for i in [*reversed(above), *([anchor - 1] if commented else [])]:
            cells = _header_cells(rows[i], profile.width, rows[anchor])
            is_title = _filled(cells) == 1 and bool(cells[0].strip()) and i < anchor - 1
            if len(cells) == profile.width and profile.tally(cells)[1] and not (is_title or _has_measurement(cells)):
                return i, None
        return None, None

    if len(labels) > 1 and 0 not in profile.accepted and _recurs(rows, labels[-1]):
        labels.pop()  # a row of data whose only number is a stray word
    last = labels[-1]
    if last - 1 in labels:
        upper, lower = rows[last - 1], rows[last]
        names_above = len(set(upper) - {""}) >= _filled(lower) and not upper[0].strip().endswith(":")
        if names_above and _is_units(lower):
            return last - 1, last
    if last + 1 in above and not profile.tally(rows[last + 1])[0] and _is_units(rows[last + 1]):
        return last, last + 1
    return last, None


def _is_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    has_word = any(_classify(cell) is _Cell.WORD for cell in cells)
    return has_word and (2 * known > len(cells) or (known > 0 and len(cells) < len(row)))


def _header_cells(row: Row, width: int, data: Row) -> Row:
    cells = list(row)
    if cells and cells[0].strip() in ("#", "%") and len(cells) > width:
        cells.pop(0)
    elif cells and re.match(r"# (?!of )", cells[0]):
        cells[0] = cells[0][2:]
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    # R writes no name over its row labels.
    one_short = len(cells) == width - 1 == len(data) - 1 and _filled(cells) > 1
    if one_short and _classify(data[-1]) is _Cell.VALUE and (data[0] == "1" or _classify(data[0]) is _Cell.WORD):
        return ["", *cells]
    return cells


def _refuse_split_numbers(names: Row, data: Row) -> None:
    """More cells than names, ending in bare digits: commas inside the numbers have split them."""
    if names and not is_comment(names[0]) and any(cell.isdecimal() for cell in data[len(names) :]):
        raise InputError(
            f"The header has {len(names)} names but the rows have {len(data)} cells. If the numbers contain commas, "
            "save the file with semicolons. Otherwise name every column, or read it without names (--header 0)."
        )


def _padded(cells: Row, width: int) -> Row:
    return (cells + [""] * width)[:width]


def unique_names(cells: Row) -> list[str]:
    names: list[str] = []
    taken: set[str] = set()
    for position, cell in enumerate(cells, 1):
        base = name = " ".join(cell.replace("\ufeff", "").split()) or f"column {position}"
        copy = 1
        while folded(name) in taken:
            copy += 1
            name = f"{base} ({copy})"
        taken.add(folded(name))
        names.append(name)
    return names
