"""Dates and times in their usual spellings."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Array
from lsq.data.table import MICROSECONDS_PER_DAY
from lsq.wording import quoted

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBER = {name[:size]: i for i, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_CLOCK = re.compile(
    r"(?:^|[ T,]+)(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:Z|UTC|GMT)?(?:(?P<east>[-+]\d\d):?(?P<east_minutes>\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]{3,9})\.?"
_EITHER_ORDER = re.compile(rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}")
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})[-/年](?P<month>\d\d?)月?",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
        rf"{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_NAME}[-/, ]+(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    )
]
_PLAINLY_A_NUMBER = re.compile(r"-?(\d{1,7}|\d*[.,]\d+)")
_NEITHER = (np.nan, np.nan)


def parse_date(cell: str) -> tuple[float, float]:
    """Microseconds since 1970 when read day first and month first; NaN where that gives no date."""
    text = unicodedata.normalize("NFKC", cell).strip()
    time = 0.0
    if clock := _CLOCK.search(text):
        hour = int(clock["hour"])
        if clock["half"]:
            hour = hour % 12 + (12 if clock["half"][0] in "pP" else 0)
        minutes = hour * 60 + int(clock["minute"])
        if clock["east"]:
            offset = abs(int(clock["east"])) * 60 + int(clock["east_minutes"] or 0)
            minutes += offset if clock["east"][0] == "-" else -offset
        time = round((minutes * 60 + float((clock["second"] or "0").replace(",", "."))) * 1e6, 0)
        text = text[: clock.start()]
        if not text:
            return time, time
    day_first, month_first = _parse_day(text.lower())
    return day_first + time, month_first + time


@lru_cache(maxsize=64)  # a log repeats each day for many rows
def _parse_day(text: str) -> tuple[float, float]:
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", "", text)
    if match := _EITHER_ORDER.fullmatch(text):
        first, second = int(match["first"]), int(match["second"])
        return _midnight(match["year"], second, first), _midnight(match["year"], first, second)
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            parts = match.groupdict()
            month = _MONTH_NUMBER.get(parts["name"], 0) if "name" in parts else int(parts["month"])
            return (_midnight(parts["year"], month, int(parts.get("day") or 1)),) * 2
    return _NEITHER


def _midnight(year: str, month: int, day: int) -> float:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return (date(century + int(year), month, day) - date(1970, 1, 1)).days * MICROSECONDS_PER_DAY
    except ValueError:
        return np.nan


def is_date(cell: str) -> bool:
    if _PLAINLY_A_NUMBER.fullmatch(cell):
        return False
    day_first, month_first = parse_date(cell)
    return day_first == day_first or month_first == month_first


@dataclass(frozen=True)
class Dates:
    values: Array
    note: str = ""
    doubt: str = ""
    clock_only: bool = False
    order: str | None = None


def microseconds(stamps: Any) -> Array:
    """A pandas datetime column in the form that Column holds."""
    naive = pd.DatetimeIndex(pd.to_datetime(stamps, utc=True)).tz_localize(None).as_unit("us")
    return np.where(naive.isna(), np.nan, naive.asi8.astype(float))


def read_dates(cells: Any, order: str | None) -> Dates:
    try:
        return Dates(pc.cast(pc.cast(cells, pa.timestamp("us")), pa.int64()).to_numpy().astype(float))
    except pa.ArrowInvalid:
        distinct = cells.combine_chunks().dictionary_encode()
    texts, codes = distinct.dictionary.to_pylist(), distinct.indices.to_numpy()
    day_first, month_first = np.array([parse_date(text) for text in texts]).T
    only_day_first = np.isnan(month_first) & ~np.isnan(day_first)
    only_month_first = np.isnan(day_first) & ~np.isnan(month_first)
    differs = np.abs(day_first - month_first) > 0

    if not (differs | only_day_first | only_month_first).any():
        dated = (text for text, value in zip(texts, day_first, strict=True) if value == value)
        if all(_CLOCK.fullmatch(text.strip()) for text in dated):
            note = "holds times of day, read as hours:minutes[:seconds]"
            return Dates(_past_midnight(day_first[codes]), note, clock_only=True)
        return Dates(day_first[codes])
    if order is None and only_day_first.any() == only_month_first.any():
        if only_day_first.any():
            one, other = (quoted(texts[only.argmax()]) for only in (only_day_first, only_month_first))
            return Dates(day_first[codes], doubt=f"has the day first in {one} but the month first in {other}")
        return Dates(
            day_first[codes],
            doubt=f"has dates like {quoted(texts[differs.argmax()])}, which could have the day or the month first",
        )
    if order == "dmy" or (order is None and only_day_first.any()):
        return Dates(day_first[codes], "was read with the day first", order="dmy")
    return Dates(month_first[codes], "was read with the month first", order="mdy")


def _past_midnight(times: Array) -> Array:
    """A log that only ever steps back by most of a day has run past midnight."""
    known = ~np.isnan(times)
    changes = np.diff(times[known], prepend=times[known][:1])
    wraps = changes < -MICROSECONDS_PER_DAY * 0.75
    if np.array_equal(wraps, changes < 0):
        times[known] += np.cumsum(wraps) * MICROSECONDS_PER_DAY
    return times
