"""The linear problem that stands for the curve near one point, reduced by QR to k rows for each group.

Everything is worked for a batch of problems at once. A problem is one group, or several groups that share some
parameters, so parameters come as (problems, groups in each, k). One curve is a batch of one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq.base import Array, Indices, Mask
from lsq.model.curve import Curve
from lsq.solve.search.grouped_points import GroupedPoints
from lsq.solve.search.points import BLOCK_ROWS, Points
from lsq.solve.search.stacked_algebra import SINGULAR, SOUND_VOLUME, long_triangle, short_triangles, solve, volumes

__all__ = ["EPSILON", "SINGULAR", "Problems", "Tangent", "Tangents", "tangent_at", "with_linear_solved"]

EPSILON = float(np.finfo(float).eps)
_MOST_GROWTH = 10.0

# From some problems' numbers and parameters, more rows for each of their groups: derivatives, then a residual.
Penalty = Callable[[Indices, Array], Array]


@dataclass(frozen=True, eq=False)
class Tangents:
    """Each array has one entry for each problem."""

    theta: Array
    # Σ w·r². It is infinite where the curve or a derivative is not finite on some row.
    rss: Array
    # A group's weighted Jacobian is Q · factor · diag(lengths), and `reachable` is Qᵀ times its weighted residuals.
    # The length of a shared parameter's column is taken over all the groups.
    factor: Array
    lengths: Array
    reachable: Array
    # Which parameters are not pressed against a bound.
    movable: Mask
    # The length of the residuals that rounding alone could leave.
    rounding: Array
    # How far the Gauss-Newton step would move the fitted values. It is zero at a minimum.
    remaining: Array

    @classmethod
    def undefined(cls, count: int, size: int) -> "Tangents":
        """Return places for the tangents of that many problems, each of one group and `size` parameters."""
        theta, lengths, reachable = np.zeros((3, count, 1, size))
        factor, movable = np.zeros((count, 1, size, size)), np.ones(theta.shape, dtype=bool)
        return cls(theta + np.nan, np.full(count, np.inf), factor, lengths, reachable, movable, *np.zeros((2, count)))

    def take(self, problems: Indices | Mask | slice) -> "Tangents":
        return Tangents(*(values[problems] for values in vars(self).values()))

    def put(self, problems: Indices, others: "Tangents") -> None:
        """Overwrite those problems' tangents."""
        for values, new in zip(vars(self).values(), vars(others).values(), strict=True):
            values[problems] = new

    def step(self, shared: Mask | None = None, damping: Array | float = 0.0) -> Array:
        """Minimise |r - J·step|² + Σ damping·(length·step)². With no damping, this is the Gauss-Newton step."""
        free = self.movable & (self.lengths > 0)
        system = self._system(free, damping)
        scaled = solve(*system) if shared is None else _solve_sharing(*system, shared, len(self.theta))
        return scaled.reshape(free.shape) / np.where(free, self.lengths, np.inf)

    def left_for(self, shared: Mask) -> Array:
        """Return what each group's own parameters cannot take up of the shared columns, and then of the residuals."""
        return _eliminated(*self._system(self.movable & (self.lengths > 0), 0.0), shared)[1]

    def _system(self, free: Mask, damping: Array | float) -> tuple[Array, Array, Array]:
        """Return each group's matrix, damping and target, with empty columns for the parameters that are not free."""
        height, size = self.factor.shape[-2:]
        factor = (self.factor * free[..., None, :]).reshape(-1, height, size)
        # Any damping gives an empty column a step of zero, and keeps the matrix regular.
        return factor, np.where(free, damping, 1.0).reshape(-1, size), self.reachable.reshape(-1, height, 1)

    def change(self, step: Array) -> Array:
        """Return how the step would move the fitted values if the curve were linear, in the basis of `reachable`."""
        return np.asarray(np.matvec(self.factor, step * self.lengths))

    def gain(self, step: Array) -> Array:
        """Return how far the step would lower the sum of squares if the curve were linear in its parameters."""
        change = self.change(step)
        return _dots(change, 2 * self.reachable - change)


def _dots(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("pgk,pgk->p", first, second))


def _eliminated(factor: Array, damping: Array, target: Array, shared: Mask) -> tuple[Array, Array]:
    """Fit each group's own columns to the shared ones and to the target. Return the coefficients and what is left."""
    own, columns = factor[..., ~shared], np.concatenate([factor[..., shared], target], axis=-1)
    taken_up = solve(own, damping[:, ~shared], columns)
    return taken_up, np.concatenate([columns - own @ taken_up, -np.sqrt(damping[:, ~shared, None]) * taken_up], axis=1)


def _solve_sharing(factor: Array, damping: Array, target: Array, shared: Mask, problems: int) -> Array:
    """Eliminate each group's own parameters, solve for the shared ones, and substitute back: linear in the groups."""
    taken_up, left = _eliminated(factor, damping, target, shared)
    left = left.reshape(problems, -1, left.shape[-1])
    members = len(factor) // problems
    common = solve(left[..., :-1], damping[::members, shared], left[..., -1:]).repeat(members, axis=0)
    solved = np.empty((*damping.shape, 1))
    solved[:, shared], solved[:, ~shared] = common, taken_up[..., -1:] - taken_up[..., :-1] @ common
    return solved


@dataclass(frozen=True, eq=False)
class Problems:
    """A batch of least-squares problems on one curve."""

    curve: Curve
    # The groups of the first problem, then those of the second, and so on.
    rows: GroupedPoints
    # (problems, groups in each, k). A parameter whose bounds are equal is held.
    lower: Array
    upper: Array
    # Which parameters have one value for all the groups of a problem, if any have.
    shared: Mask | None = None
    penalty: Penalty | None = None
    # Which parameters keep their sign, in the shape of the bounds, if any do.
    signed: Mask | None = None

    @classmethod
    def of(cls, curve: Curve, rows: GroupedPoints, shared: Mask | None = None) -> "Problems":
        """Return one problem for each group, or one for them all if they share a parameter."""
        if shared is not None and shared.any() and len(rows) > 1:
            repeats = (1, len(rows), 1)
        else:
            repeats, shared = (len(rows), 1, 1), None
        return cls(curve, rows, np.tile(curve.lower, repeats), np.tile(curve.upper, repeats), shared)

    def take(self, which: Indices) -> "Problems":
        """Return those problems, which may repeat."""
        penalty = self.penalty
        renumbered = penalty and (lambda chosen, theta: penalty(which[chosen], theta))
        lower, upper, signed = self.lower[which], self.upper[which], None if self.signed is None else self.signed[which]
        return Problems(self.curve, self.rows_of(which), lower, upper, self.shared, renumbered, signed)

    def stepped(self, theta: Array, step: Array, which: Indices) -> Array:
        """Return theta after the step. A parameter that keeps its sign shrinks by a factor, and never by a leap."""
        if self.signed is None:
            return theta + step
        growth = np.clip(step / theta, -np.log(_MOST_GROWTH), _MOST_GROWTH)
        return np.where(self.signed[which], theta * np.where(growth < 0, np.exp(growth), 1 + growth), theta + step)

    def holding(self, held: Mask, theta: Array) -> "Problems":
        return replace(self, lower=np.where(held, theta, self.lower), upper=np.where(held, theta, self.upper))

    def rows_of(self, which: Indices) -> GroupedPoints:
        members = self.lower.shape[1]
        return self.rows.take((which[:, None] * members + np.arange(members)).ravel())

    @np.errstate(all="ignore")
    def tangents(self, theta: Array, which: Indices | None = None) -> Tangents:
        """Return the tangents of the problems numbered `which`, or of all, at the nearest theta within the bounds."""
        which = np.arange(len(theta)) if which is None else which
        lower, upper, rows, size = self.lower[which], self.upper[which], self.rows_of(which), theta.shape[-1]
        theta = np.minimum(np.maximum(theta, lower), upper)
        whole = _reduced(self.curve, rows, theta.reshape(-1, size))
        if self.penalty:
            columns = np.concatenate([whole, self.penalty(which, theta).reshape(len(rows), -1, size + 1)], axis=1).mT
            whole = short_triangles(columns)
        whole = whole.reshape(*theta.shape[:2], size + 1, size + 1)
        lengths, rss = _column_lengths(whole[..., :size]), _dots(whole[..., size], whole[..., size])
        rounding = EPSILON * np.hypot.reduce(rows.sizes.reshape(len(which), -1) + np.vecdot(np.abs(theta), lengths), 1)
        if (undefined := ~np.isfinite(rss + rounding)).any():
            whole[undefined], lengths[undefined], rss[undefined], rounding[undefined] = 0.0, 0.0, np.inf, 0.0
        if self.shared is not None:
            lengths[..., self.shared] = np.hypot.reduce(lengths[..., self.shared], axis=1, keepdims=True)
        factor = whole[..., :size, :size] / np.where(lengths > 0, lengths, 1.0)[..., None, :]
        reachable = whole[..., :size, size].copy()
        movable = (theta > lower) & (theta < upper)
        if not movable.all():
            downhill = np.vecmat(reachable, factor)
            if self.shared is not None:
                downhill[..., self.shared] = downhill[..., self.shared].sum(axis=1, keepdims=True)
            movable = ~(((theta <= lower) & (downhill <= 0)) | ((theta >= upper) & (downhill >= 0)))
        here = Tangents(theta, rss, factor, lengths, reachable, movable, rounding, np.sqrt(_dots(reachable, reachable)))
        # With every parameter free and none redundant, the Gauss-Newton step reaches all that is reachable.
        limited = ~(movable.all(axis=(1, 2)) & (volumes(factor[:, 0]) > SOUND_VOLUME**2)) | (self.shared is not None)
        if (limited := limited & ~undefined).any():
            some = here.take(limited)
            change = some.change(some.step(self.shared))
            here.remaining[limited] = np.sqrt(_dots(change, change))
        return here

    def with_linear_solved(self, here: Tangents, which: Indices | None = None) -> Tangents:
        """Return the tangents at the best values of the linear parameters, with the others held."""
        is_linear = np.zeros(here.theta.shape, dtype=bool)
        is_linear[..., self.curve.linear] = True
        which = np.arange(len(here.theta)) if which is None else which
        is_linear &= self.lower[which] < self.upper[which]
        return self.tangents(here.theta + replace(here, movable=is_linear).step(self.shared), which)


def _column_lengths(matrices: Array) -> Array:
    """Return the length of each column, even where its square would overflow or vanish."""
    lengths = np.sqrt(np.einsum("...ij,...ij->...j", matrices, matrices))
    if (extreme := (lengths < 1e-140) | (lengths > 1e140)).any():
        lengths[extreme] = np.hypot.reduce(matrices.mT[extreme], axis=-1)
    return np.asarray(lengths)


def _reduced(curve: Curve, rows: GroupedPoints, thetas: Array) -> Array:
    """Return each group's QR triangle of its weighted derivatives, and then its weighted residuals."""
    if len(rows) == 1:
        return _triangles_of(curve, rows[0], thetas)
    whole = np.zeros((len(rows), thetas.shape[1] + 1, thetas.shape[1] + 1))
    for groups, stack in rows.whole_stacks():
        whole[groups] = _triangles_of(curve, stack, thetas[groups])
    return whole


def _triangles_of(curve: Curve, stack: Points, thetas: Array) -> Array:
    if stack.y.shape[-1] > BLOCK_ROWS:
        return long_triangle(lambda: (_columns(curve, block, thetas) for block in stack.blocks()))
    return short_triangles(_columns(curve, stack, thetas))


def _columns(curve: Curve, stack: Points, thetas: Array) -> Array:
    """Return (groups, k + 1, rows): the weighted derivatives, and then the weighted residuals."""
    count, size = thetas.shape
    value, *slopes = curve.program(range(size)).run(curve.scope(thetas, stack.inputs))
    columns = np.empty((size + 1, count, stack.y.shape[-1]))
    for j, slope in enumerate(slopes):
        columns[j] = slope
    np.subtract(stack.y, value, out=columns[-1])
    if stack.roots is not None:
        columns *= stack.roots
    return columns.swapaxes(0, 1)


@dataclass(frozen=True, eq=False)
class Tangent:
    """The tangent of a single curve, with the fields of `Tangents` for its one problem and one group."""

    theta: Array
    rss: float
    factor: Array
    lengths: Array
    reachable: Array
    movable: Mask
    rounding: float

    @classmethod
    def of(cls, batch: Tangents, problem: int = 0) -> "Tangent":
        at, rss, rounding = (problem, 0), float(batch.rss[problem]), float(batch.rounding[problem])
        one = cls(
            batch.theta[at], rss, batch.factor[at], batch.lengths[at], batch.reachable[at], batch.movable[at], rounding
        )
        vars(one)["remaining"] = float(batch.remaining[problem])
        return one

    def as_batch(self, remaining: float = np.nan) -> Tangents:
        theta, factor, lengths = self.theta[None, None], self.factor[None, None], self.lengths[None, None]
        rss, rounding, left = np.array([[self.rss], [self.rounding], [remaining]])
        return Tangents(
            theta, rss, factor, lengths, self.reachable[None, None], self.movable[None, None], rounding, left
        )

    @np.errstate(all="ignore")
    def step(self, damping: Array | None = None) -> Array:
        """Return the damped step, or with no damping the Gauss-Newton step."""
        return np.asarray(self.as_batch().step(None, 0.0 if damping is None else damping)[0, 0])

    @cached_property
    def remaining(self) -> float:
        """How far the Gauss-Newton step would move the fitted values. It is zero at a minimum."""
        return float(np.linalg.norm(self.factor @ (self.step() * self.lengths)))


def tangent_at(curve: Curve, points: Points, theta: Array) -> Tangent | None:
    """Return a single curve's tangent, or None if the curve or a derivative is not finite on some row."""
    return _if_defined(Problems.of(curve, GroupedPoints.whole(points)).tangents(theta[None, None]))


@np.errstate(all="ignore")
def with_linear_solved(curve: Curve, points: Points, here: Tangent) -> Tangent | None:
    """Return a single curve's tangent at the best values of the linear parameters, with the others held."""
    return _if_defined(Problems.of(curve, GroupedPoints.whole(points)).with_linear_solved(here.as_batch()))


def _if_defined(batch: Tangents) -> Tangent | None:
    return Tangent.of(batch) if np.isfinite(batch.rss[0]) else None
