"""A Table and a Model, reduced to what the solvers need. linear.py and nonlinear.py hold the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from lsq.base import Array, Indices, InputError, Mask, Remembering
from lsq.model.equation import Template
from lsq.model.factor import row_blocks
from lsq.model.rows import Rows
from lsq.model.spec import ModelSpec
from lsq.model.variable import Variable, as_category


@dataclass(frozen=True, eq=False)
class Linearised(Remembering):
    """A model near one solution, where any model is linear. Errors, leverage and bands all come from this."""

    jacobian: Callable[[Sequence[Array]], Array]  # of the predictions at these inputs, by the solution
    inputs: tuple[Array, ...]
    whitening: Array  # jacobian @ whitening has orthogonal columns with a weighted mean square of 1
    expansion: Array  # how the coefficients change with the solution
    least_error: float  # the weighted mean squared error at its minimum
    unknown: Mask  # the coefficients that the data do not determine
    held: Mask  # those on a bound

    @property
    def rank(self) -> int:
        return int(self.whitening.shape[1])

    def white(self, rows: Indices | slice = slice(None)) -> Array:
        return self.jacobian([x[rows] for x in self.inputs]) @ self.whitening


@dataclass(frozen=True, eq=False)
class Group:
    """One level's own line or curve. Its coefficients are `combination` @ the model's."""

    level: str
    rows: int
    names: list[str]
    combination: Array
    template: Template


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Remembering, ABC):
    """A "solution" is the vector that predictions are computed from; `coefficients` gives it in the file's units."""

    is_linear: ClassVar[bool]

    rows: Rows
    target: Variable
    features: tuple[Variable, ...]  # those chosen, then any season, then any column to group by
    inputs: tuple[Array, ...]
    y: Array
    weights: Array | None
    warnings: tuple[str, ...]  # what the user may need to act on
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def all_names(self) -> list[str]:
        """With the terms that are redundant, and the parameters that are fixed."""

    @property
    @abstractmethod
    def places(self) -> list[int]:
        """Of each fitted coefficient among `all_names`."""

    @property
    @abstractmethod
    def variation(self) -> float:
        """The target's mean square: about its mean, or about zero for a line through the origin."""

    @property
    @abstractmethod
    def magnitude(self) -> float:
        """A typical size of the target, never zero."""

    @abstractmethod
    def predict(self, solution: Array, inputs: Sequence[Array]) -> Array: ...

    @abstractmethod
    def coefficients(self, solutions: Array) -> Array: ...

    @abstractmethod
    def mean_square(self, solutions: Array, weighted: bool = True) -> Array:
        """Of the residuals, for a stack of solutions."""

    @abstractmethod
    def linearised(self, solution: Array | None) -> Linearised:
        """None stands for the least-squares solution."""

    @abstractmethod
    def template(self, most: int) -> Template:
        """The equation, with at most this many terms."""

    @abstractmethod
    def groups(self) -> list[Group]:
        """Empty unless the model is fitted by a column."""

    @abstractmethod
    def check_start(self, start: Sequence[float | str]) -> None: ...

    @abstractmethod
    def start_from(self, start: Sequence[float | str]) -> Array:
        """The coefficients that a user's start stands for."""

    def takes(self, start: Sequence[float | str]) -> bool:
        with suppress(InputError):
            self.check_start(start)
            return True
        return False

    @property
    def fixed(self) -> dict[int, float]:
        """By place among `all_names`."""
        return {}

    @property
    def line_feature(self) -> Variable | None:
        """The feature, if the model is a straight line in just one."""
        return None

    @property
    def limits(self) -> tuple[Array, Array]:
        """The least and the greatest value that each coefficient may take."""
        return np.full(self.size, -np.inf), np.full(self.size, np.inf)

    @property
    def spec(self) -> ModelSpec:
        return self.rows.spec

    @cached_property
    def names(self) -> list[str]:
        everything = self.all_names
        return [everything[place] for place in self.places]

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def total_weight(self) -> float:
        return float(len(self.y) if self.weights is None else self.weights.sum())

    def r_squared(self, solutions: Array) -> Array:
        with np.errstate(over="ignore"):
            return 1 - self.mean_square(solutions) / (self.variation or np.nan)

    def residuals(self, solution: Array) -> Array:
        """Observed minus fitted."""
        residuals = np.empty(len(self.y))
        for rows in row_blocks(len(self.y), self.size, "Computing residuals"):
            residuals[rows] = self._misses(solution, rows)
        return residuals

    def _misses(self, solution: Array, rows: slice) -> Array:
        return self.y[rows] - self.predict(solution, [x[rows] for x in self.inputs])

    def shares(self, rows: Indices | slice = slice(None)) -> Array:
        """The weights, scaled to average 1."""
        if self.weights is None:
            return np.ones(len(self.y[rows]))
        return self.weights[rows] * (len(self.y) / self.total_weight)

    def levels(self, position: int) -> dict[int, str]:
        """Of a category, by code: those in the rows used."""
        codes = self.once(("levels", position), lambda: np.flatnonzero(np.bincount(self.inputs[position].astype(int))))
        return {code: self.features[position].column.levels[code] for code in codes.tolist()}

    @cached_property
    def axis(self) -> int | None:
        """The feature to draw the fit against: the only one that is not a category, if at most one other is."""
        numeric = [i for i, feature in enumerate(self.features) if not feature.is_category]
        categories = [feature for feature in self.features if feature.is_category and not feature.season]
        return numeric[0] if len(numeric) == 1 and len(categories) <= 1 else None

    @cached_property
    def category(self) -> int | None:
        """The feature that gives each of its levels a line along the axis."""
        found = (i for i, feature in enumerate(self.features) if feature.is_category and not feature.season)
        return None if self.axis is None else next(found, None)

    def along(self, x: Array, level: int = 0) -> list[Array]:
        """The inputs at these places on the axis, for one level of the category. NaN for a season with no rows."""

        def values(position: int, feature: Variable) -> Array:
            if not feature.season:
                return np.full(len(x), float(level)) if feature.is_category else x
            time = self.features[self.axis or 0]
            codes = as_category(replace(time.column, values=time.decode(x)), feature.season).values
            return np.where(np.isin(codes, list(self.levels(position))), codes, np.nan)

        return [values(*entry) for entry in enumerate(self.features)]
