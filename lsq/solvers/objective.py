"""The cost that a descent goes down, and its gradient. Every method takes a stack of parameter vectors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from lsq import progress
from lsq.base import Array, Indices, Mask
from lsq.model.problem import Problem
from lsq.solvers.coordinates import TOLERANCE, Coordinates
from lsq.solvers.losses import Loss, Squared
from lsq.solvers.robust import best_solution, nearest_minimum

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
    def rows_per_pass(self) -> int:
        """How many rows one evaluation reads."""
        return 0 if self.loss.quadratic else len(self.problem.y if self.sample is None else self.sample)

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
        if self.loss.quadratic:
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
        if batch is None and self.loss.quadratic:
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

    @property
    def is_narrow(self) -> bool:
        return bool(self.curvatures[0] > 100 * self.curvatures[-1])

    def is_flat(self, parameters: Array) -> bool:
        """Whether no row pulls at all."""
        design, y, _ = self._all_rows
        with np.errstate(over="ignore", invalid="ignore"):
            return not self.loss.slope(design @ parameters - y).any()

    def settled(self, parameters: Array) -> Mask:
        """Whether a Newton step from here would change no coefficient by more than the tolerance."""
        space = self.space
        if not self.loss.smooth:
            return self.is_at(parameters, self.optimum)  # beside a corner the gradient tells nothing
        stack = parameters.reshape(-1, self.problem.size)
        if self.loss.quadratic:
            half_way, tolerance = (stack @ space.factor.T - space.projected).T, TOLERANCE
        else:
            gradients = self.gradient(stack).T / (2 * self.multiplier)
            # The loss is flatter than squares, so the true step is longer.
            half_way = solve_triangular(space.factor, gradients, trans="T", check_finite=False)
            tolerance = TOLERANCE / 10
        moves = solve_triangular(space.factor, half_way, check_finite=False).T.reshape(parameters.shape)
        return space.distance(moves, parameters - moves) <= tolerance

    # What follows knows the answer. It is for judging and drawing a run.

    @cached_property
    def optimum(self) -> Array:
        if self.loss.quadratic:
            return self.space.least_squares
        return self.space.from_solution(best_solution(self.problem, self.loss))

    @cached_property
    def minimum(self) -> float:
        return self.multiplier * self.problem.least_error if self.loss.quadratic else float(self.cost(self.optimum))

    def nearest_optimum(self, parameters: Array) -> Array:
        if self.loss.convex:
            return self.optimum
        return self.space.from_solution(nearest_minimum(self.problem, self.loss, self.space.solution(parameters)))

    def is_at(self, parameters: Array, optimum: Array) -> Mask:
        space = self.space
        if self.loss.smooth:
            return space.is_within(parameters - optimum, optimum, TOLERANCE)
        # A corner is approached slowly, and a floor may be flat, so that any point on it is a minimum.
        excess = self.cost(parameters) - self.minimum - 1e-13 * self.problem.magnitude
        is_close = space.is_within(parameters - optimum, optimum, 100 * TOLERANCE)
        return excess <= np.where(is_close, TOLERANCE, 1e-12) * self.minimum
