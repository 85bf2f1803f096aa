"""The coordinates that a descent runs in, and what it means to have arrived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from lsq.base import Array, Indices, Mask
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares

TOLERANCE = 1e-7  # relative, in every coefficient


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Parameters are the file's coefficients or, if `scaled`, those of the standardised columns."""

    problem: Problem
    scaled: bool

    @cached_property
    def means(self) -> Array:
        means: Array = self.problem.factor[0, :-1] / self.problem.factor[0, 0] * self.problem.basis.intercept
        means[0] = 0
        return means

    @cached_property
    def spreads(self) -> Array:
        """Standard deviations; root mean squares without an intercept, where nothing may be centred."""
        first = int(self.problem.basis.intercept)
        spreads: Array = np.linalg.norm(self.problem.factor[first:, :-1], axis=0)
        spreads[:first] = 1
        return spreads

    @cached_property
    def to_basis(self) -> Array:
        if self.scaled:
            matrix = np.diag(1 / self.spreads)
            matrix[0] -= self.means / self.spreads
            return matrix
        inverse: Array = solve_triangular(self.problem.basis.expansion, np.eye(self.problem.size))
        return inverse

    @cached_property
    def to_file(self) -> Array:
        return self.problem.basis.expansion @ self.to_basis if self.scaled else np.eye(self.problem.size)

    @cached_property
    def factor(self) -> Array:
        """The mean squared error is |factor @ parameters - projected|² + problem.least_error."""
        factor = self.problem.factor[:-1, :-1] @ self.to_basis
        if self.scaled and self.problem.basis.intercept:
            factor[0, 1:] = 0  # centred columns have no mean; rounding would leak the intercept into them
        return factor

    @cached_property
    def projected(self) -> Array:
        return self.problem.factor[:-1, -1] + self.problem.factor[:-1, :-1] @ self.problem.basis.offset

    @cached_property
    def least_squares(self) -> Array:
        solution, coefficients = least_squares(self.problem)
        return self.from_solution(solution) if self.scaled else coefficients

    def from_solution(self, solutions: Array) -> Array:
        if not self.scaled:
            return self.problem.basis.coefficients(solutions)
        parameters: Array = solve_triangular(self.to_basis, solutions.T).T + self.problem.basis.offset
        return parameters

    def from_coefficients(self, coefficients: Array) -> Array:
        parameters: Array = solve_triangular(self.to_file, coefficients)
        return parameters

    def solution(self, parameters: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return (parameters - self.problem.basis.offset) @ self.to_basis.T

    def coefficients(self, parameters: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return parameters @ self.to_file.T

    def design(self, rows: Indices | slice = slice(None)) -> Array:
        return self.problem.design(rows) @ self.to_basis

    def mean_square(self, parameters: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            excess: Array = np.sum((parameters @ self.factor.T - self.projected) ** 2, axis=-1)
        return excess + self.problem.least_error

    @cached_property
    def negligible(self) -> Array:
        """For each coefficient, a size that rounding alone can give it."""
        problem = self.problem
        scaled = self if self.scaled else Coordinates(problem, True)
        # The target's level rounds the intercept; only its spread bears on the slopes.
        floor = np.full(problem.size, 3e-14 * (np.sqrt(problem.variation) or problem.magnitude))
        floor[0] += 3e-14 * problem.magnitude
        sizes: Array = np.abs(scaled.to_file) @ floor
        return sizes

    def gaps(self, errors: Array, optimum: Array) -> Array:
        """Errors in the parameters, as each coefficient's error relative to its size at the optimum."""
        sizes = np.maximum(np.abs(self.coefficients(optimum)), self.negligible / TOLERANCE)
        with np.errstate(over="ignore", invalid="ignore"):
            gaps: Array = np.abs(self.coefficients(errors)) / sizes
            return gaps

    def distance(self, errors: Array, optimum: Array) -> Array:
        worst: Array = self.gaps(errors, optimum).max(axis=-1)
        return worst

    def is_within(self, errors: Array, optimum: Array, tolerance: float) -> Mask:
        """Allows for the rounding of both the errors and the optimum."""
        allowed = 1.001 * tolerance * np.abs(self.coefficients(optimum)) + 2 * self.negligible
        within: Mask = np.all(np.abs(self.coefficients(errors)) <= allowed, axis=-1)
        return within
