"""The columns to fit when the user has not said."""

import re

import numpy as np

from lsq.base import InputError
from lsq.data.table import Column, Kind, ReadOptions, Table
from lsq.wording import quoted

_INDEX_NAME = re.compile(r"column 1|unnamed: ?0|index|idx|id|row|no\.?|nr\.?|#|obs|rownames|序号|编号", re.IGNORECASE)
_UNCERTAINTY = re.compile(
    r"\w*err|[xyz]?err(or)?s?|unc|uncert\w*|s[de]|sem|rsd|std?(dev|err)|std|sdev|deviation|sigma|σ\w?|ci"
    r"|fehler|unsicherheit|incertitude|erreur|\w*(误差|标准差)"
)
_WELL_FILLED = 0.7  # as a share of the fullest column


def _is_row_index(table: Table, column: Column) -> bool:
    """Named like an index, or not named at all, and counting upwards in whole numbers."""
    values = column.values[:1000]
    if column.kind is not Kind.NUMBER or not _INDEX_NAME.fullmatch(column.name) or np.any(values % 1 != 0):
        return False
    if table.reading.header == 0 and column.name == "column 1":
        return bool(values[0] in (0, 1) and np.all(np.diff(values) == 1))
    return len(np.unique(values)) == len(values)


def _measurements(table: Table) -> set[str]:
    """The columns worth fitting: well filled, varying, and no index or uncertainty, as long as two are left."""
    columns = [c for c in table.columns if c.kind is not Kind.TEXT and not c.is_empty and not _is_row_index(table, c)]
    samples = {c.name: c.values[:: len(table) // 10_000 + 1] for c in columns}
    known = {name: values[np.isfinite(values)] for name, values in samples.items()}
    enough = _WELL_FILLED * max(map(len, known.values()), default=0)
    well_filled = {name for name, values in known.items() if len(values) >= enough}
    measured = {c.name for c in columns if not _is_uncertainty(c, table.names)}
    varying = {c.name for c in columns if np.fmin.reduce(c.values) < np.fmax.reduce(c.values)}
    names = set(known)
    for better in (well_filled, measured, varying):
        if len(names & better) >= 2:
            names &= better
    return names


def _is_uncertainty(column: Column, names: list[str]) -> bool:
    """By a word such as "error" in any of its header cells, or as "dy" or "u(y)" beside a column "y"."""
    bare = [re.sub(r" [(\[].*", "", own) for own in (column.name, *names)]
    name = " ".join((column.name, *column.aliases))
    of_another = re.fullmatch(r"(?:[dΔδsue]_?|delta[ _]?)\(?(.+?)\)?", bare[0])
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", name).lower().split()
    return (
        "±" in name
        or "+/-" in name
        or any(map(_UNCERTAINTY.fullmatch, words))
        or bool(of_another and of_another[1] in bare)
    )


def default_target(table: Table, taken: set[str | None]) -> str:
    numeric = [c for c in table.columns if c.kind is Kind.NUMBER and c.name not in taken and not c.is_empty]
    if not numeric:
        raise InputError(f"No column of numbers is left to be the target{_why_empty(table)}.")
    measurements = _measurements(table)
    return min(reversed(numeric), key=lambda c: (c.name not in measurements, _is_row_index(table, c))).name


def default_feature(table: Table, taken: set[str | None]) -> str:
    measurements = _measurements(table)

    def rank(column: Column) -> int:
        if column.kind is Kind.TEXT:
            return 2 if len(column.levels) <= len(table) / 2 else 5
        if column.name in measurements:
            return 1 if column.kind is Kind.DATE else 0
        return 4 if _is_row_index(table, column) else 3

    if others := [c for c in table.columns if c.name not in taken and not c.is_empty]:
        return min(others, key=rank).name
    if reason := _why_empty(table):
        raise InputError(f"A fit needs two columns{reason}.")
    problem = "A fit needs two columns, and only one was found. If there are more, choose the separator"
    raise InputError(ReadOptions.advice("separator", problem))


def _why_empty(table: Table) -> str:
    for column in table.columns:
        if column.is_empty:
            cause = f" (on line {table.lines[0]}, {column.why_missing(0)})" if 0 in column.unread else ""
            return f", but {quoted(column.name)} has no values{cause}"
    return ""
