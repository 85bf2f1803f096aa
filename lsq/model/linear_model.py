"""A model that is linear in its coefficients. Its QR factor stands in for the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from lsq.base import Array, Indices, InputError
from lsq.messages import listing
from lsq.model.basis import Basis, Term, power_name
from lsq.model.equation import Template, sum_of_terms
from lsq.model.factor import EPSILON, factorise
from lsq.model.model import Group, Linearised, Model
from lsq.model.variable import Variable
from lsq.wording import quoted


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel(Model):
    is_linear = True

    basis: Basis  # without the redundant terms
    all_terms: tuple[Term, ...]
    data_factor: Array
    penalty: Array  # ridge adds |penalty @ solution|² to the mean squared error; without it there are no rows
    factor: Array  # of the two together, which is what every solver minimises

    @property
    def all_names(self) -> list[str]:
        return [term.name for term in self.all_terms]

    @cached_property
    def places(self) -> list[int]:
        kept = set(self.basis.terms)
        return [place for place, term in enumerate(self.all_terms) if term in kept]

    @property
    def line_feature(self) -> Variable | None:
        levels = [term.level for term in self.basis.terms if term.feature is not None]
        return self.features[0] if len(self.features) == 1 and levels == [None] else None

    @cached_property
    def whitening(self) -> Array:
        inverse: Array = solve_triangular(self.factor[:-1, :-1], np.eye(self.size))
        return inverse

    @cached_property
    def variation(self) -> float:
        return float(np.sum(self.data_factor[int(self.basis.intercept) :, -1] ** 2))

    @cached_property
    def magnitude(self) -> float:
        return float(np.hypot(self.basis.target.centre, np.linalg.norm(self.data_factor[:, -1]))) or 1.0

    @cached_property
    def least_error(self) -> float:
        """The lowest weighted mean squared error, with any penalty, that any coefficients reach."""
        return float(self._without_dust(self.factor[-1, -1] ** 2))

    @cached_property
    def _unweighted_factor(self) -> Array:
        return self.data_factor if self.weights is None else factorise(self.basis, self.inputs, self.y, None)

    def mean_square(self, solutions: Array, weighted: bool = True) -> Array:
        factor = self.data_factor if weighted else self._unweighted_factor
        with np.errstate(over="ignore", invalid="ignore"):
            return self._without_dust(np.sum((solutions @ factor[:, :-1].T - factor[:, -1]) ** 2, axis=-1))

    def _without_dust(self, squares: Any) -> Array:
        return np.where(squares <= (8 * EPSILON) ** 2 * self.variation, 0.0, squares)

    def design(self, rows: Indices | slice = slice(None)) -> Array:
        return self.basis.design([x[rows] for x in self.inputs])

    def predict(self, solution: Array, inputs: Sequence[Array]) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            predicted = self.basis.design(inputs) @ solution + self.basis.target.centre
        return np.where(np.isnan(inputs).any(axis=0), np.nan, predicted)

    def _misses(self, solution: Array, rows: slice) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.y[rows] - self.basis.target.centre - self.design(rows) @ solution

    def coefficients(self, solutions: Array) -> Array:
        return self.basis.coefficients(solutions)

    def linearised(self, solution: Array | None) -> Linearised:
        return self._linearised

    @cached_property
    def _linearised(self) -> Linearised:
        basis, none = self.basis, np.zeros(self.size, dtype=bool)
        return Linearised(basis.design, self.inputs, self.whitening, basis.expansion, self.least_error, none, none)

    def template(self, most: int) -> Template:
        return sum_of_terms(self.target.name, self._symbols(), most)

    def _symbols(self) -> list[str]:
        def symbol(term: Term) -> str:
            if term.feature is None or not self.features[term.feature].is_time:
                return term.name if term.power or term.group else ""
            time = self.features[term.feature]
            return power_name(time.symbol, term.power) + term.name.removeprefix(power_name(time.name, term.power))

        return [symbol(term) for term in self.basis.terms]

    def groups(self) -> list[Group]:
        if not self.spec.by:
            return []
        position, terms = len(self.features) - 1, self.basis.terms
        shared = [term.name for term in terms if not term.group]
        sizes, identity = np.bincount(self.inputs[position].astype(int)), np.eye(self.size)
        template = sum_of_terms(self.target.name, self._symbols()[: len(shared)], most=16)
        blocks = np.split(identity, len(terms) // len(shared))  # the baseline's terms, then each level's differences
        return [
            Group(level, int(sizes[code]), shared, blocks[0] + blocks[i] if i else blocks[0], template)
            for i, (code, level) in enumerate(self.levels(position).items())
        ]

    def check_start(self, start: Sequence[float | str]) -> None:
        if len(start) != self.size or any(isinstance(value, str) for value in start):
            raise InputError(f"The start needs one number each for {listing(map(quoted, self.names))}.")

    def start_from(self, start: Sequence[float | str]) -> Array:
        self.check_start(start)
        return np.array(start, dtype=float)


def as_linear(model: Model) -> LinearModel:
    if not isinstance(model, LinearModel):
        raise InputError("This needs a model that is linear in its coefficients, not a curve.")
    return model
