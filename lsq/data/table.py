"""A file once it has been understood."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lsq.base import Array, Indices, InputError
from lsq.settings import Settings, setting
from lsq.wording import count, listing, number, quoted

MICROSECONDS_PER_DAY = 86_400e6


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"


@dataclass(frozen=True)
class ReadOptions(Settings):
    """The user's overrides. None leaves the choice to the reader."""

    place = "on the Data page"

    encoding: str | None = setting(None, "Encoding", metavar="NAME")
    separator: str | None = setting(None, "Separator", "comma, semicolon, tab, space, bar, or the character", "SEP")
    sheet: str | None = setting(None, "Sheet", metavar="NAME")
    header: int | None = setting(None, "Names on line", "the line of the names; 0 for none", "LINE")
    decimal: str | None = setting(None, "Decimal mark", "point or comma", "MARK")
    date_order: str | None = setting(None, "Date order", "dmy or mdy", "ORDER")
    missing: tuple[str, ...] = setting((), "Missing codes", "a value that means missing, as in --missing=-999", "CODE")
    types: dict[str, str] = setting(dict, "Read as", "number, date or text", "COL=TYPE", flag="--type")
    keep_totals: bool = setting(False, "Keep totals rows", "treat totals rows as data")
    # For rows to predict from: the features that should be there, by name, with their types.
    expected: Mapping[str, Kind] = field(default_factory=dict)

    def expected_kind(self, name: str) -> Kind | None:
        wanted = folded(name).casefold()
        return next((kind for own, kind in self.expected.items() if folded(own).casefold() == wanted), None)


@dataclass(frozen=True)
class Reading:
    """What the reader chose."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: int = 0
    decimal: str = "."


@dataclass(frozen=True, eq=False)
class Column:
    """Values are floats, NaN where missing: numbers, microseconds since 1970, or positions in `levels`."""

    name: str
    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()
    unit: str = ""
    aliases: tuple[str, ...] = ()
    unread: Mapping[int, str] = field(default_factory=dict)  # by row, the text that gave no value
    doubt: str = ""  # why the column cannot be used until the user settles how to read it
    notes: tuple[str, ...] = ()
    clock_only: bool = False
    date_order: str | None = None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.unit not in self.name.split() else self.name

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest value; not finite if any row has no value."""
        return float(self.values.min()), float(self.values.max())

    @property
    def is_empty(self) -> bool:
        return not self.doubt and bool(np.isnan(self.values[0]) and np.isnan(self.values).all())

    def shown(self, values: Array) -> Any:
        """Values of this column as a person reads them."""
        if self.kind is Kind.DATE:
            # A calibration can land in a year that has no spelling.
            return pd.DatetimeIndex(
                np.where((values > -6e16) & (values < 2.5e17), values.round(), np.nan).astype("M8[us]")
            )
        if self.kind is Kind.TEXT:
            return [None if np.isnan(code) else self.levels[int(code)] for code in values]
        return values

    def spelled(self, value: float) -> str:
        if self.kind is Kind.NUMBER:
            return number(value, 7)
        text = str(self.shown(np.array([value]))[0])
        if self.kind is Kind.TEXT:
            return text
        return text[11:] if self.clock_only else text.removesuffix(" 00:00:00")

    def why_missing(self, row: int) -> str:
        if row in self.unread:
            return f"{quoted(self.name)} holds {quoted(self.unread[row])}, which gives no value"
        return f"{quoted(self.name)} is {'empty' if np.isnan(self.values[row]) else 'infinite'}"


@dataclass(frozen=True, eq=False)
class Table:
    """Compared by identity, so nothing derived from one table is ever taken for another's."""

    name: str
    columns: tuple[Column, ...]
    lines: Indices
    reading: Reading = Reading()
    skipped: Mapping[int, str] = field(default_factory=dict)  # by line, rows that are not data
    notes: tuple[str, ...] = ()
    options: ReadOptions = ReadOptions()

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {count(len(self), 'row')}, columns {self.names}>"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def frame(self) -> pd.DataFrame:
        return self.head(len(self))

    def head(self, rows: int) -> pd.DataFrame:
        data = {column.name: column.shown(column.values[:rows]) for column in self.columns}
        return pd.DataFrame(data, index=pd.Index(self.lines[:rows], name="line"))

    def column(self, key: str | int, by_position: bool = True) -> Column:
        return self.columns[find_column(key, [(c.name, *c.aliases) for c in self.columns], by_position)]


def folded(text: str) -> str:
    """The form in which two spellings of one name or level compare equal."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").replace("\u200b", "").split())


def find_column(key: str | int, spellings: list[tuple[str, ...]], by_position: bool = True) -> int:
    """The position of a column given by its name, loosely by any of its spellings, or by number."""
    names = [own[0] for own in spellings]
    if str(key) in names:
        return names.index(str(key))
    wanted = folded(str(key)).casefold()
    found = [i for i, own in enumerate(spellings) if wanted in (folded(s).casefold() for s in own)]
    if len(found) == 1 and not (by_position and wanted.isdecimal() and int(wanted) <= len(names)):
        return found[0]
    if by_position and str(key).isdecimal() and 1 <= int(key) <= len(names):
        return int(key) - 1
    raise InputError(f"There is no column {quoted(str(key))}. The columns are {listing(map(quoted, names), 12)}.")
