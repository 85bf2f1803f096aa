"""What to fit, in the names of a table's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lsq.base import MAX_DEGREE, InputError
from lsq.data.defaults import default_feature, default_target
from lsq.data.table import Table
from lsq.settings import Settings, setting
from lsq.wording import quoted


class Weighting(StrEnum):
    COLUMN = "column"
    SD = "sd"
    INVERSE = "1/x"
    INVERSE_SQUARE = "1/x2"

    @property
    def power(self) -> int:
        return {"column": 1, "sd": -2, "1/x": -1, "1/x2": -2}[self.value]

    @property
    def by_feature(self) -> bool:
        return self in (Weighting.INVERSE, Weighting.INVERSE_SQUARE)


@dataclass(frozen=True)
class Model(Settings):
    title = "model"
    place = "in the sidebar"

    target: str = setting("", "Target (y)", "the target", "COL", keyword="y")
    features: tuple[str, ...] = setting((), "Features (x)", "a feature; repeat for several", "COL", keyword="x")
    intercept: bool = setting(True, "Intercept")
    degree: int = setting(1, "Polynomial degree", "powers of each numeric feature", "N")
    logged: tuple[str, ...] = setting(
        (), "Take the logarithm of", "use the natural logarithm of a feature or the target", "COL", keyword="log"
    )
    weights: str | None = setting(None, "From the column", "the column that the weights come from", "COL")
    weighting: Weighting = setting(Weighting.COLUMN, "Weights", "how the weights follow from that column")
    excluded: frozenset[int] = setting(
        frozenset(), "Exclude by line number", "leave out a line of the file", "LINE", keyword="exclude"
    )

    def __post_init__(self) -> None:
        if self.degree not in range(1, MAX_DEGREE + 1):
            raise InputError(f"The degree must be a whole number from 1 to {MAX_DEGREE}.")

    def in_names(self, name: Callable[[str], str]) -> "Model":
        """With each column that it names put through `name`."""
        return replace(
            self,
            target=self.target and name(self.target),
            features=tuple(map(name, self.features)),
            logged=tuple(map(name, self.logged)),
            weights=self.weights and name(self.weights),
        )

    def tidied(self) -> "Model":
        """Without the choices that belonged to a column which has left the model, or changed its role."""
        features = tuple(name for name in self.features if name != self.target)
        logged = tuple(name for name in self.logged if name in (self.target, *features))
        model = replace(self, features=features, logged=logged)
        if self.weights == self.target or (self.weighting.by_feature and self.weights not in features):
            return replace(model, weights=None, weighting=Weighting.COLUMN)
        return model


def choose_model(table: Table, asked: Model) -> Model:
    """Resolve positions and loose spellings, and pick the columns that were not given."""
    asked = asked.in_names(lambda key: table.column(key).name)
    features, weights = asked.features, asked.weights
    if weights is None and asked.weighting is Weighting.SD:
        raise InputError(Model.advice("weights", "Name the column of standard deviations"))

    taken = {*features, None if asked.weighting.by_feature else weights}
    target = asked.target or default_target(table, taken)
    features = features or (default_feature(table, {*taken, target}),)
    if stray := set(asked.logged) - {target, *features}:
        raise InputError(f"{quoted(min(stray))} is not in the model, so its logarithm cannot be used.")
    check_lines(table, asked.excluded)
    if asked.weighting.by_feature and weights is None:
        weights = features[0]
    return replace(asked, target=target, features=features, degree=int(asked.degree), weights=weights)


def check_lines(table: Table, lines: frozenset[int]) -> None:
    if lines and (unknown := lines - set(table.lines[np.isin(table.lines, list(lines))].tolist())):
        raise InputError(f"Line {min(unknown)} is not a row of the data.")
