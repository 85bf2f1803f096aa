"""The cost that a descent goes down, and its gradient. Every method takes a stack of parameter vectors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from lsq import progress
from lsq.base import Array, Indices, Mask
from lsq.model.problem import Problem
from lsq.solvers.coordinates import TOLERANCE, Coordinates
from lsq.solvers.losses import Absolute, Loss, Squared, Tukey
from lsq.solvers.reweighting import best_solution, minimise

Batch = tuple[Array, Array, Array]  # design, target, weights that average 1


@dataclass(frozen=True, eq=False)
class Objective:
    space: Coordinates
    loss: Loss = Squared()
    multiplier: float = 1.0
    sample: Indices | None = None  # only previews have one

    @property
    def problem(self) -> Problem:
        return self.space.problem

    @property
    def is_squared(self) -> bool:
        return isinstance(self.loss, Squared)

    @property
    def rows_per_pass(self) -> int:
        """How many rows one evaluation reads."""
        return 0 if self.is_squared else len(self.problem.y if self.sample is None else self.sample)

    def sampled(self, most: int) -> "Objective":
        if self.rows_per_pass <= most:
            return self
        return replace(self, sample=np.random.default_rng(0).choice(len(self.problem.y), most, replace=False))

    def batch(self, rows: Indices | slice) -> Batch:
        return self.space.design(rows), self.problem.y[rows], self.problem.shares(rows)

    @cached_property
    def _all_rows(self) -> Batch:
        return self.batch(slice(None) if self.sample is None else self.sample)

    def cost(self, parameters: Array) -> Array:
        if self.is_squared:
            return self.multiplier * self.space.mean_square(parameters)
        design, y, shares = self._all_rows
        stack = parameters.reshape(-1, self.problem.size)
        costs = np.empty(len(stack))
        size = max(2**16 // len(y), 1)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(stack), size):
                progress.report("Computing the loss", start / len(stack))
                costs[start : start + size] = self.loss.value(stack[start : start + size] @ design.T - y) @ shares
        return costs.reshape(parameters.shape[:-1]) * (self.multiplier / len(y))

    def gradient(self, parameters: Array, batch: Batch | None = None) -> Array:
        if batch is None and self.is_squared:
            return (parameters @ self.space.factor.T - self.space.projected) @ self._gradient_factor
        design, y, shares = batch or self._all_rows
        return (self.loss.slope(parameters @ design.T - y) * shares) @ design * (self.multiplier / len(y))

    @cached_property
    def _gradient_factor(self) -> Array:
        return 2 * self.multiplier * self.space.factor

    @cached_property
    def directions(self) -> tuple[Array, Array, Array]:
        """The singular value decomposition of the factor."""
        left, values, right = np.linalg.svd(self.space.factor)
        return left, np.maximum(values, 1e-140 * values[0]), right

    @cached_property
    def curvatures(self) -> Array:
        """The eigenvalues of the squared loss's Hessian, steepest first."""
        return 2 * self.multiplier * self.directions[1] ** 2

    @cached_property
    def optimum(self) -> Array:
        if self.is_squared:
            return self.space.least_squares
        return self.space.from_solution(best_solution(self.problem, self.loss))

    @cached_property
    def minimum(self) -> float:
        return self.multiplier * self.problem.least_error if self.is_squared else float(self.cost(self.optimum))

    def nearest_optimum(self, parameters: Array) -> Array:
        if not isinstance(self.loss, Tukey):
            return self.optimum
        return self.space.from_solution(minimise(self.problem, self.loss, self.space.solution(parameters)))

    def arrived(self, parameters: Array) -> Mask:
        if isinstance(self.loss, Absolute):
            # Its minimum need not be a single point, so only the cost can tell.
            return self.cost(parameters) <= self.minimum * (1 + 1e-7) + 1e-13 * self.problem.magnitude
        if isinstance(self.loss, Tukey):
            # Any of its minima counts: ask how far a Newton step would move.
            gradients = self.gradient(parameters.reshape(-1, self.problem.size)).T / (2 * self.multiplier)
            half_way = solve_triangular(self.space.factor, gradients, trans="T", check_finite=False)
            moves = solve_triangular(self.space.factor, half_way, check_finite=False).T.reshape(parameters.shape)
            return self.space.distance(moves, self.optimum) <= TOLERANCE / 10
        return self.space.distance(parameters - self.optimum, self.optimum) <= TOLERANCE
