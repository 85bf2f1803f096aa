"""A Table and a Model, reduced to what the solvers need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from lsq.base import Array, Indices, Remembering
from lsq.model.basis import Basis, Term
from lsq.model.factor import EPSILON, factorise, row_blocks
from lsq.model.rows import Rows
from lsq.model.spec import Model


@dataclass(frozen=True, eq=False)
class Problem(Remembering):
    """A "solution" here is a vector over the basis's columns; `basis.coefficients` gives the file's units."""

    rows: Rows
    basis: Basis  # without the redundant terms
    all_terms: tuple[Term, ...]
    inputs: tuple[Array, ...]
    y: Array
    weights: Array | None
    factor: Array
    warnings: tuple[str, ...]  # what the user may need to act on
    notes: tuple[str, ...]

    @property
    def model(self) -> Model:
        return self.rows.model

    @property
    def size(self) -> int:
        return len(self.basis.terms)

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.basis.terms]

    @cached_property
    def total_weight(self) -> float:
        return float(len(self.y) if self.weights is None else self.weights.sum())

    @cached_property
    def whitening(self) -> Array:
        """design @ whitening has orthogonal columns with a weighted mean square of 1."""
        inverse: Array = solve_triangular(self.factor[:-1, :-1], np.eye(self.size))
        return inverse

    @cached_property
    def variation(self) -> float:
        """The target's mean square: about its mean with an intercept, about zero without."""
        return float(np.sum(self.factor[int(self.basis.intercept) :, -1] ** 2))

    @cached_property
    def magnitude(self) -> float:
        """A typical size of the target, never zero."""
        return float(np.hypot(self.basis.target.centre, np.linalg.norm(self.factor[:, -1]))) or 1.0

    @cached_property
    def least_error(self) -> float:
        """The lowest weighted mean squared error that any coefficients reach."""
        return float(self._without_dust(self.factor[-1, -1] ** 2))

    @cached_property
    def _unweighted_factor(self) -> Array:
        return self.factor if self.weights is None else factorise(self.basis, self.inputs, self.y, None)

    def mean_square(self, solutions: Array, weighted: bool = True) -> Array:
        factor = self.factor if weighted else self._unweighted_factor
        with np.errstate(over="ignore", invalid="ignore"):
            return self._without_dust(np.sum((solutions @ factor[:, :-1].T - factor[:, -1]) ** 2, axis=-1))

    def r_squared(self, solutions: Array) -> Array:
        with np.errstate(over="ignore"):
            return 1 - self.mean_square(solutions) / (self.variation or np.nan)

    def _without_dust(self, squares: Any) -> Array:
        return np.where(squares <= (8 * EPSILON) ** 2 * self.variation, 0.0, squares)

    def design(self, rows: Indices | slice = slice(None)) -> Array:
        return self.basis.design([x[rows] for x in self.inputs])

    def residuals(self, solution: Array) -> Array:
        """Observed minus fitted."""
        residuals = self.y - self.basis.target.centre
        for rows in row_blocks(len(self.y), self.size, "Computing residuals"):
            with np.errstate(over="ignore", invalid="ignore"):
                residuals[rows] -= self.design(rows) @ solution
        return residuals

    def shares(self, rows: Indices | slice = slice(None)) -> Array:
        """The weights, scaled to average 1."""
        if self.weights is None:
            return np.ones(len(self.y[rows]))
        return self.weights[rows] * (len(self.y) / self.total_weight)
