"""What to fit, in the names of a table's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np

from lsq.base import MAX_DEGREE, InputError
from lsq.data.defaults import default_feature, default_target
from lsq.data.table import Table
from lsq.wording import listing, quoted

Choice = TypeVar("Choice", bound=StrEnum)
Key = str | int


class Weighting(StrEnum):
    COLUMN = "column"
    SD = "sd"
    INVERSE = "1/x"
    INVERSE_SQUARE = "1/x2"

    @property
    def power(self) -> int:
        return {"column": 1, "1/x": -1}.get(self.value, -2)


@dataclass(frozen=True)
class Model:
    target: str
    features: tuple[str, ...]
    intercept: bool = True
    degree: int = 1
    logged: tuple[str, ...] = ()
    weights: str | None = None
    weighting: Weighting = Weighting.COLUMN
    excluded: frozenset[int] = frozenset()  # lines of the file


def choice(kind: type[Choice], value: Any, what: str) -> Choice:
    try:
        return kind(value)
    except ValueError:
        raise InputError(f"There is no {what} {quoted(str(value))}. The choices are {listing(kind)}.") from None


def choose_model(
    table: Table,
    y: Key | None = None,
    x: Key | Sequence[Key] | None = None,
    *,
    intercept: bool = True,
    degree: int = 1,
    log: Key | Sequence[Key] = (),
    weights: Key | None = None,
    weighting: str = Weighting.COLUMN,
    exclude: Iterable[int] = (),
) -> Model:
    """Resolve names and positions, and pick the columns that were not given."""
    if degree not in range(1, MAX_DEGREE + 1):
        raise InputError(f"The degree must be a whole number from 1 to {MAX_DEGREE}.")
    how = choice(Weighting, weighting, "weighting")
    by_feature = how in (Weighting.INVERSE, Weighting.INVERSE_SQUARE)
    features = _names(table, () if x is None else x)
    weight_name = None if weights is None else table.column(weights).name
    if weight_name is None and how is Weighting.SD:
        raise InputError("Name the column of standard deviations (--weights).")

    taken = {*features, None if by_feature else weight_name}
    target = default_target(table, taken) if y is None else table.column(y).name
    features = features or (default_feature(table, {*taken, target}),)
    logged = _names(table, log)
    if stray := set(logged) - {target, *features}:
        raise InputError(f"{quoted(min(stray))} is not in the model, so its logarithm cannot be used.")
    excluded = frozenset(exclude)
    check_lines(table, excluded)
    if by_feature and weight_name is None:
        weight_name = features[0]
    return Model(target, features, intercept, int(degree), logged, weight_name, how, excluded)


def check_lines(table: Table, lines: frozenset[int]) -> None:
    if lines and (unknown := lines - set(table.lines[np.isin(table.lines, list(lines))].tolist())):
        raise InputError(f"Line {min(unknown)} is not a row of the data.")


def _names(table: Table, keys: Key | Sequence[Key]) -> tuple[str, ...]:
    return tuple(table.column(key).name for key in ([keys] if isinstance(keys, str | int | np.integer) else keys))
