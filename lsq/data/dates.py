"""Dates, times and durations in their usual spellings.

Cells that differ only in their digits share a shape, such as 00/00/0000. A column has few shapes, so each is matched
once, and the digits of all its cells are then read together.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lsq.base import Array, Indices, Mask
from lsq.data.strings import offsets_and_bytes, translated
from lsq.data.table import MICROSECONDS_PER_DAY
from lsq.wording import quoted

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBER = {name[:size]: i for i, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_MONTH_STARTS = np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)

_EARLIEST = 1945
_YEAR, _FULL_YEAR = r"(?P<year>\d{4}|\d\d)", r"(?P<year>\d{4})"
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", rf"(?P<name>{'|'.join(_MONTH_NUMBER)})\.?"
_DAYS = (
    rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
    rf"{_FULL_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
    r"(?P<compact>(?P<year>\d{4}))(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_FULL_YEAR}[-/年m](?P<month>\d\d?)月?",
    rf"(?P<month>\d\d?)/{_FULL_YEAR}",
    rf"{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"{_NAME}[-/, ]*{_FULL_YEAR}",
    rf"{_NAME}[-/ ]'?(?P<year_or_day>(?P<year>\d\d))",
    rf"{_FULL_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_FULL_YEAR}[-/: ]?q(?P<quarter>\d)",
    rf"q(?P<quarter>\d)[-/ ]'?{_YEAR}",
    rf"(?P<quarter>\d)q ?{_YEAR}",
    rf"{_FULL_YEAR}-?w(?P<week>\d\d)",
    rf"{_DAY}\.?[-/ ]{_NAME}(?P<year>)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = r"(?P<hours>\d{1,7}):(?P<minutes>\d\d)(?::(?P<seconds>\d\d))?(?:[.,](?P<fraction>\d{1,9})\d*)?"
_ZONE = r"(?:z|utc|gmt)?(?:(?P<side>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
_TIME_OF_DAY = rf"{_CLOCK} ?(?:(?P<half>[ap])\.?m\.?)? ?{_ZONE}"
_DURATION = rf"(?P<minus>-)?(?:(?P<days>\d{{1,5}})(?: ?d(?:ays?)?,? ?| |[-.:](?=\d+:\d\d:)))??{_CLOCK}"
_IN_UNITS = (  # 1 h 5 min, or PT1H5M
    r"p?(?:(?P<d>\d{1,5}) ?d(?:ays?)?,? ?)?t?(?:(?P<h>\d{1,7}) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<m>\d{1,7}) ?m(?:ins?)? ?)?(?:(?P<s>\d{1,7})(?:[.,](?P<fraction>\d{1,9}))? ?s(?:ecs?)?)?"
)
_SECONDS_IN = {"d": 86_400.0, "h": 3600.0, "m": 60.0, "s": 1.0}
_SPELLINGS = [*(rf"{_WEEKDAY}{day}(?:[ t,]+{_TIME_OF_DAY})?" for day in _DAYS), _TIME_OF_DAY, _DURATION, _IN_UNITS]
_SHAPE = bytes.maketrans(b"123456789", b"000000000")
_SAYS_MINUTES = re.compile(r"(?<![a-z:])m(m|in\w*)?:s(s|ec\w*)?\b", re.IGNORECASE)
_SAYS_HOURS = re.compile(r"\bh(h|r|ours?)?:m(m|in\w*)?\b(?!:)", re.IGNORECASE)

Field = Callable[[str], Any]  # the number in a named group: of one cell, or of all the cells of one shape
Shape = tuple[Indices | slice, re.Match[str], Field]  # its rows, its spelling and its numbers


@lru_cache(maxsize=1024)
def _spelling(shape: bytes) -> re.Match[str] | None:
    if b"0" not in shape or len(shape) > 80:
        return None
    text = shape.decode()
    found = (re.fullmatch(rf"\s*{pattern}\s*", text, re.IGNORECASE | re.ASCII) for pattern in _SPELLINGS)
    return next(filter(None, found), None)


def _digits(match: re.Match[str], data: Indices, starts: Any, group: str) -> Any:
    if not match.groupdict().get(group):
        return 0
    start = len(match.string[: match.start(group)].encode())
    # Copied before any arithmetic, which is slow on scattered bytes.
    value, *digits = (data[place:][starts].astype(np.int32) & 15 for place in range(start, start + len(match[group])))
    for digit in digits:
        value *= 10
        value += digit
    return value


def _midnights(parts: dict[str, Any], field: Field, earliest: int) -> tuple[Any, Any]:
    """Days since 1970, read day first and month first; NaN where there is no such day."""
    year = field("year")
    if len(parts["year"]) <= 2:
        year = earliest + (year - earliest) % 100
    if "compact" in parts:
        year = np.where((year >= 1900) & (year < 2100), year, 0)

    def midnight(month: Any, day: Any) -> Any:
        position = 12 * year + month - 1
        days = _MONTH_STARTS.take(position, mode="clip") + day - 1
        exists = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1)
        return np.where(exists & (days < _MONTH_STARTS.take(position + 1, mode="clip")), days, np.nan)

    if "first" in parts:
        first, second = field("first"), field("second")
        return midnight(second, first), midnight(first, second)
    if "week" in parts:
        in_first_week = midnight(1, 4)
        monday = in_first_week - (in_first_week + 3) % 7 + 7 * (field("week") - 1)  # day 0 was a Thursday
        days = np.where((field("week") >= 1) & (field("week") <= 53), monday, np.nan)
        return days, days
    if "quarter" in parts:
        month = 3 * field("quarter") - 2
    else:
        month = _MONTH_NUMBER[parts["name"].lower()] if "name" in parts else field("month")
    days = midnight(month, field("day") if parts.get("day") else 1)
    return days, days


def _clock(parts: dict[str, Any], field: Field) -> Any:
    """Microseconds. Two parts are hours and minutes, unless they end in a fraction."""
    fraction = np.round(field("fraction") * 10.0 ** (6 - len(parts["fraction"] or "")))
    if not parts.get("hours"):
        return 1e6 * sum(field(unit) * seconds for unit, seconds in _SECONDS_IN.items()) + fraction
    hours, minutes, seconds = field("hours"), field("minutes"), field("seconds")
    exists = (minutes < 60) & (seconds < 60)
    if parts["fraction"] and not parts["seconds"]:
        hours, minutes, seconds = 0, hours, minutes
    if parts.get("half"):
        hours = hours % 12 + (12 if parts["half"] in "pP" else 0)
    if parts.get("side"):
        east = 60 * field("zone_hours") + field("zone_minutes")
        minutes = minutes + (east if parts["side"] == "-" else -east)
    total = (3600.0 * hours + 60.0 * minutes + seconds) * 1e6 + fraction
    days = field("days") * MICROSECONDS_PER_DAY
    if parts.get("minus"):
        total = total - days if parts["days"] and "day" in parts["text"] else -total - days  # as Python writes it
    else:
        total = total + days
    return np.where(exists, total, np.nan)


def _moments(match: re.Match[str], field: Field, earliest: int = _EARLIEST) -> tuple[Any, Any]:
    """Microseconds since 1970, read day first and month first. No two-digit year is before `earliest`."""
    parts = match.groupdict() | {"text": match.string}
    time = _clock(parts, field)
    day_first, month_first = _midnights(parts, field, earliest) if "year" in parts else (0, 0)
    moments = day_first * MICROSECONDS_PER_DAY + time
    return moments, moments if month_first is day_first else month_first * MICROSECONDS_PER_DAY + time


def is_date(cell: str) -> bool:
    text = unicodedata.normalize("NFKC", cell).encode()
    match = _spelling(text.translate(_SHAPE))
    # Alone, "5 m" is a number with a unit.
    if not match or sum(bool(match.groupdict().get(unit)) for unit in _SECONDS_IN) == 1:
        return False
    return bool(np.isfinite(_moments(match, partial(_digits, match, np.frombuffer(text, np.uint8), 0))).any())


def _by_shape(cells: Any) -> Iterator[Shape]:
    """Each shape that spells a date."""
    top = 0
    for chunk in filter(len, cells.chunks):
        if offsets_and_bytes(chunk)[1].max() > 127:
            chunk = pc.utf8_normalize(chunk, "NFKC")
        data = offsets_and_bytes(chunk)[1]
        for shape, rows, starts in _shapes(chunk, top):
            if match := _spelling(shape):
                yield rows, match, partial(_digits, match, data, starts)
        top += len(chunk)


def _shapes(chunk: Any, top: int) -> Iterator[tuple[bytes, Indices | slice, Indices | slice]]:
    """Each shape, its rows counted on from `top`, and the bytes at which their cells start."""
    offsets, data = offsets_and_bytes(chunk)
    first, width, end = int(offsets[0]), int(offsets[1] - offsets[0]), int(offsets[-1])
    if width and np.all(np.diff(offsets) == width):
        text = data[first:end].tobytes().translate(_SHAPE)
        if text.startswith(memoryview(text)[width:]):  # each cell is like the one before
            yield text[:width], slice(top, top + len(chunk)), slice(first, end, width)
            return
    shapes = translated(chunk, _SHAPE).dictionary_encode()
    codes = shapes.indices.to_numpy()
    for code, shape in enumerate(shapes.dictionary.to_pylist()):
        if _spelling(shape.encode()):
            rows = np.flatnonzero(codes == code)
            yield shape.encode(), top + rows, offsets[rows].astype(np.intp)


@dataclass(frozen=True)
class Dates:
    values: Array
    note: str = ""
    doubt: str = ""  # about the order of day and month
    order: str | None = None
    clock_only: bool = False
    minutes_first: bool | None = None  # how a time in two parts was read, if there is one
    lacks_year: bool = False
    earliest_year: int | None = None


def read_dates(cells: Any, order: str | None, minutes_first: bool | None, earliest_year: int | None) -> Dates:
    shapes = list(_by_shape(cells))
    short = [field("year") for _, match, field in shapes if len(match.groupdict().get("year") or "") == 2]
    if short and earliest_year is None:
        earliest_year = _century_around(np.flatnonzero(np.bincount(np.concatenate(short))))
    return replace(_read(cells, shapes, order, minutes_first, earliest_year or _EARLIEST), earliest_year=earliest_year)


def _century_around(years: Indices) -> int:
    """The first year of the century for these. They lie in 1945 to 2044, unless that would cut a run in two."""
    gaps = np.diff(years, append=years[0] + 100)
    at_the_cut = np.searchsorted(years, _EARLIEST % 100) - 1
    end = at_the_cut if gaps[at_the_cut] > 10 else gaps.argmax()
    last = _EARLIEST + (int(years[end]) - _EARLIEST) % 100
    return last + int(gaps[end] - 1) // 2 - 99  # they stand in the middle, which leaves room for new rows


def _read(cells: Any, shapes: list[Shape], order: str | None, minutes_first: bool | None, earliest: int) -> Dates:
    day_first, month_first = np.full((2, len(cells)), np.nan)
    dated, two_parts, short_year = np.zeros((3, len(cells)), dtype=bool)
    has_tenths = lacks_year = needs_order = False
    for rows, match, field in shapes:
        parts = match.groupdict()
        day_first[rows], month_first[rows] = _moments(match, field, earliest)
        dated[rows], short_year[rows] = "year" in parts, "year_or_day" in parts
        needs_order |= "first" in parts
        lacks_year |= parts.get("year") == ""
        if parts.get("hours") and not any(map(parts.get, ("year", "days", "seconds", "half", "side"))):
            two_parts[rows] = not parts["fraction"]
            has_tenths |= bool(parts["fraction"])

    if lacks_year:
        return Dates(day_first, lacks_year=True)
    undated = np.flatnonzero(~dated)
    if not np.isnan(day_first[undated]).all() and _count_from_day_zero(day_first, dated):
        return _times(day_first, two_parts, has_tenths or minutes_first)
    if short_year.any():
        return Dates(day_first, "was read as months and years", lacks_year=_run_by_days(day_first[short_year]))
    # A time alone has no place among dates.
    day_first[undated] = month_first[undated] = np.nan
    return _in_order(cells, day_first, month_first, order) if needs_order else Dates(day_first)


def minutes_first_in(heading: str) -> bool | None:
    """Whether a column's heading says mm:ss or hh:mm; None if it says neither."""
    return True if _SAYS_MINUTES.search(heading) else False if _SAYS_HOURS.search(heading) else None


def _count_from_day_zero(values: Array, dated: Mask) -> bool:
    """A spreadsheet gives 25:00 as a date on its calendar's first days. Mends those, if no other dates are there."""
    for first_day in ("1899-12-31", "1904-01-01"):
        since = values[dated] - np.datetime64(first_day, "us").astype(float)
        if np.all((since >= 0) & (since < 60 * MICROSECONDS_PER_DAY)):
            values[dated] = since
            return True
    return False


def _times(values: Array, two_parts: Mask, minutes_first: bool | None) -> Dates:
    as_minutes = np.where(two_parts, values / 60, values)
    if minutes_first is None and two_parts.any() and np.isfinite(values[~two_parts]).any():
        minutes_first = _disorder(as_minutes) <= _disorder(values)
    if not two_parts.any():
        return Dates(_past_midnight(values), clock_only=True, minutes_first=minutes_first)
    if minutes_first:
        return Dates(as_minutes, "was read as minutes:seconds", clock_only=True, minutes_first=True)
    return Dates(_past_midnight(values), "was read as hours:minutes", clock_only=True, minutes_first=False)


def _disorder(values: Array) -> tuple[bool, float]:
    """Of two readings, the likelier keeps the rows in order or, failing that, close together."""
    known = values[~np.isnan(values)]
    steps = np.diff(known)
    return bool((steps > 0).any() and (steps < 0).any()), float(np.ptp(known))


def _run_by_days(months: Array) -> bool:
    """Sep-29, Sep-30, Oct-01 are in order as days, but not as years."""
    stamps = pd.DatetimeIndex(months.astype("M8[us]"))
    as_days = (31 * stamps.month + stamps.year % 100).to_numpy(float)
    days_fit = bool(np.all((stamps.year % 100 >= 1) & (stamps.year % 100 <= 31)))
    steps = np.diff(as_days) % (12 * 31)
    return days_fit and _disorder(months)[0] and bool(np.all(steps < 28)) and bool(steps.any())


def _in_order(cells: Any, day_first: Array, month_first: Array, order: str | None) -> Dates:
    only_day_first = np.isnan(month_first) & ~np.isnan(day_first)
    only_month_first = np.isnan(day_first) & ~np.isnan(month_first)
    differs = (day_first < month_first) | (day_first > month_first)

    def example(rows: Mask) -> str:
        return quoted(cells[int(rows.argmax())].as_py())

    if not (differs | only_day_first | only_month_first).any():
        return Dates(day_first)
    if order is None and only_day_first.any() and only_month_first.any():
        doubt = f"has the day first in {example(only_day_first)} but the month first in {example(only_month_first)}"
        return Dates(day_first, doubt=doubt)
    if order is None and not (only_day_first.any() or only_month_first.any()):
        return Dates(day_first, doubt=f"has dates like {example(differs)}, which could have the day or the month first")
    if order == "dmy" or (order is None and only_day_first.any()):
        return Dates(day_first, "was read with the day first", order="dmy")
    return Dates(month_first, "was read with the month first", order="mdy")


def _past_midnight(times: Array) -> Array:
    """A log of times of day that only ever steps back by most of a day has run past midnight."""
    known = ~np.isnan(times)
    changes = np.diff(times[known], prepend=times[known][:1])
    wraps = changes < -MICROSECONDS_PER_DAY * 0.75
    if np.array_equal(wraps, changes < 0) and np.all(times[known] < MICROSECONDS_PER_DAY):
        times[known] += np.cumsum(wraps) * MICROSECONDS_PER_DAY
    return times


def from_serials(numbers: Array) -> tuple[Array, str]:
    """Numbers that the user calls dates, and what they were taken for."""
    known = numbers[np.isfinite(numbers)]
    if np.all((known % 1 == 0) & (known >= 1500) & (known <= 2500)):
        days = _MONTH_STARTS[12 * np.where(np.isfinite(numbers), numbers, 0).astype(int)]
        return np.where(np.isfinite(numbers), days * MICROSECONDS_PER_DAY, np.nan), "years"
    days = np.where((numbers >= 0) & (numbers < 2_958_466), numbers - 25_569, np.nan)  # 25,569 is 1 January 1970
    return np.round(days * 86_400e3) * 1e3, "a spreadsheet's serial dates"


def microseconds(stamps: Any) -> Array:
    """A pandas datetime column in the form that Column holds."""
    naive = pd.DatetimeIndex(pd.to_datetime(stamps, utc=True)).tz_localize(None).as_unit("us")
    return np.where(naive.isna(), np.nan, naive.asi8.astype(float))
