"""A formula to fit. With groups, the solution holds each level's parameters in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from lsq.base import Array, InputError, Mask
from lsq.messages import listing
from lsq.model.curve import Curve
from lsq.model.equation import Part, Template, of_curve
from lsq.model.factor import row_blocks
from lsq.model.model import Group, Linearised, Model
from lsq.model.parameters import named_numbers
from lsq.solve.search import Minima, Points, Solution, search, solution_at
from lsq.wording import quoted

MANY_ROWS = 20_000  # beyond this, no passes over the rows are spent on what is only for show


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveModel(Model):
    is_linear = False

    curve: Curve

    @cached_property
    def level_names(self) -> list[str]:
        return list(self.levels(-1).values()) if self.spec.by else [""]

    @property
    def all_names(self) -> list[str]:
        return [f"{name}[{level}]" if level else name for level in self.level_names for name in self.curve.parameters]

    @cached_property
    def places(self) -> list[int]:
        return [place for place in range(len(self.all_names)) if place not in self.fixed]

    @cached_property
    def fixed(self) -> dict[int, float]:
        values = dict(self.curve.fixed)
        everything = enumerate(self.curve.parameters * len(self.level_names))
        return {place: values[name] for place, name in everything if name in values}

    @cached_property
    def limits(self) -> tuple[Array, Array]:
        return np.tile(self.curve.lower, len(self.level_names)), np.tile(self.curve.upper, len(self.level_names))

    @cached_property
    def variation(self) -> float:
        return float(np.average((self.y - np.average(self.y, weights=self.weights)) ** 2, weights=self.weights))

    @cached_property
    def magnitude(self) -> float:
        return float(np.sqrt(np.average(self.y**2, weights=self.weights))) or 1.0

    def _split(self, inputs: Sequence[Array]) -> Iterator[tuple[slice, Mask | slice, list[Array]]]:
        """For each level: its parameters' places, its rows, and the curve's inputs in those rows."""
        size, columns = len(self.curve.names), inputs[: len(self.curve.columns)]
        for i, code in enumerate(self.levels(-1) if self.spec.by else [None]):
            rows = slice(None) if code is None else inputs[-1] == code
            yield slice(i * size, (i + 1) * size), rows, [x[rows] for x in columns]

    @cached_property
    def parts(self) -> list[Points]:
        return [
            Points.of(columns, self.y[rows], None if self.weights is None else self.weights[rows])
            for _, rows, columns in self._split(self.inputs)
        ]

    @cached_property
    def minima(self) -> list[Minima]:
        """Of each level, found with no start."""
        return [search(self.curve, part, most_others=6 if len(self.y) <= MANY_ROWS else 0) for part in self.parts]

    @property
    def best(self) -> list[Solution]:
        return [minima.best for minima in self.minima]

    def by_level(self, solution: Array) -> list[Array]:
        return np.split(solution, len(self.level_names))

    def diagnosed(self, solution: Array) -> list[Solution]:
        return [solution_at(self.curve, *pair) for pair in zip(self.parts, self.by_level(solution), strict=True)]

    def predict(self, solution: Array, inputs: Sequence[Array]) -> Array:
        """Also for a stack of solutions."""
        predicted = np.full((*solution.shape[:-1], len(inputs[0])), np.nan)
        for own, rows, columns in self._split(inputs):
            predicted[..., rows] = self.curve.predict(solution[..., own], columns)
        return predicted

    def evaluate(self, solutions: Array, inputs: Sequence[Array]) -> Array:
        """(..., 1 + size, rows): the predictions, then their derivatives."""
        every = range(len(self.curve.names))
        if not self.spec.by:
            return self.curve.evaluate(solutions, inputs, every)
        found = np.zeros((*solutions.shape[:-1], 1 + self.size, len(inputs[0])))
        for own, rows, columns in self._split(inputs):
            part = self.curve.evaluate(solutions[..., own], columns, every)
            found[..., 0, :][..., rows], found[..., 1:, :][..., own, rows] = part[..., 0, :], part[..., 1:, :]
        return found

    def coefficients(self, solutions: Array) -> Array:
        return solutions

    def mean_square(self, solutions: Array, weighted: bool = True) -> Array:
        total = np.zeros(solutions.shape[:-1])
        with np.errstate(all="ignore"):
            for rows in row_blocks(len(self.y), 4 * total.size, "Computing the error"):
                squares = (self.predict(solutions, [x[rows] for x in self.inputs]) - self.y[rows]) ** 2
                total += squares @ self.shares(rows) if weighted else squares.sum(axis=-1)
        return total / len(self.y)

    @np.errstate(over="ignore")
    def linearised(self, solution: Array | None) -> Linearised:
        found = self.best if solution is None else self.diagnosed(solution)

        def jacobian(inputs: Sequence[Array]) -> Array:
            return self.evaluate(joined(found), inputs)[1:].T

        diagnoses = [one.diagnosis for one in found]
        axes = [(one.error_axes / np.where(one.lengths > 0, one.lengths, np.inf)).T for one in diagnoses]
        held = np.array([name in one.on_bound for one in diagnoses for name in self.curve.names])
        unknown = np.concatenate([np.isnan(one.std_errors) for one in diagnoses]) & ~held
        whitening = block_diag(*axes) * np.sqrt(self.total_weight)
        least_error = sum(one.rss for one in found) / self.total_weight
        return Linearised(jacobian, self.inputs, whitening, np.eye(self.size), least_error, unknown, held)

    @property
    def _template(self) -> Template:
        return of_curve(self.target.name, self.curve, [feature.symbol for feature in self.features])

    def template(self, most: int) -> Template:
        template = self._template
        first, *others = self.level_names
        return [*template, (Part.TEXT, f" for {quoted(first)}, one of {len(others) + 1}")] if others else template

    def groups(self) -> list[Group]:
        blocks = self.by_level(np.eye(self.size))
        found = zip(self.level_names, self.parts, blocks, strict=True)
        return [
            Group(level, len(part), list(self.curve.names), block, self._template)
            for level, part, block in found
            if self.spec.by
        ]

    def starts(self, start: Sequence[float | str]) -> list[dict[str, float]]:
        """For each level. Named values hold for all of them."""
        if all(isinstance(value, str) for value in start):
            given = [named_numbers(map(str, start))] * len(self.level_names)
        elif len(start) == self.size and not any(isinstance(value, str) for value in start):
            given = [dict(zip(self.curve.names, own.tolist(), strict=True)) for own in self.by_level(np.array(start))]
        else:
            names = listing(map(quoted, self.names))
            raise InputError(f"The start needs one number each for {names}, or names, as in {self.curve.names[0]}=1.")
        for values in given:
            self.curve.check_start(values)
        return given

    def check_start(self, start: Sequence[float | str]) -> None:
        self.starts(start)

    def from_start(self, start: Sequence[float | str]) -> list[Solution]:
        """Levenberg-Marquardt from there. What the start leaves open is searched for."""

        def solve() -> list[Solution]:
            return [search(self.curve, *pair).best for pair in zip(self.parts, self.starts(start), strict=True)]

        return self.once(("from", tuple(start)), solve)

    def start_from(self, start: Sequence[float | str]) -> Array:
        given = self.starts(start)
        if len(given[0]) == len(self.curve.names):
            return np.array([values[name] for values in given for name in self.curve.names])
        return np.concatenate([solution.path.thetas[0] for solution in self.from_start(start)])


def joined(solutions: Sequence[Solution]) -> Array:
    return np.concatenate([solution.theta for solution in solutions])


def as_curve(model: Model) -> CurveModel:
    if not isinstance(model, CurveModel):
        raise InputError("This needs a curve.")
    return model
