"""Walks along profiles, each until the least sum of squares has risen by a given amount.

One more residual, weight·(goal - quantity), pulls a quantity towards a goal, and the curve is refitted. Wherever that
ends is a point of the profile, and the pull that is left gives the profile's slope there. A point's height is the root
of its rise over the wanted rise. It grows almost in a straight line, so Newton's method soon finds where it is 1.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsq.base import Array, Indices, Mask
from lsq.solve.search.marquardt import Run
from lsq.solve.search.tangent import Problems, Tangents

# From some walks' numbers and their groups' parameters (walks, k), the quantities and their gradients.
Quantity = Callable[[Indices, Array], tuple[Array, Array]]

# The pull is this many times as steep as the profile. A stiffer one would make a narrow valley for the refit.
_STIFFNESS = 10.0
_MOST_STRIDES = 80
_STEPS_IN_A_REFIT = 30
_DAMPING = 1e-6


def walk(problems: Problems, best: Tangents, members: Indices, quantity: Quantity, rises: Array, signed: Mask) -> Array:
    """Return each quantity's upper limit. `members` says which of a problem's groups the quantity belongs to.

    A `signed` quantity stops at zero. The limit is infinite if the side is open, and NaN if none was found.
    """
    walks = _Walks(problems, best, members, quantity, rises, signed)
    going = walks.set_out(best)
    for stride in range(_MOST_STRIDES):
        if not len(going):
            break
        going = walks.advance(going, is_first=not stride)
    return walks.limits


class _Walks:
    """Each array has one entry for each walk."""

    def __init__(
        self, problems: Problems, best: Tangents, members: Indices, quantity: Quantity, rises: Array, signed: Mask
    ) -> None:
        self.problems, self.members, self.quantity = problems, members, quantity
        self.least, self.unit = best.rss, np.sqrt(rises)
        count = len(members)
        self.origin, self.gradient = self._measure(np.arange(count), best.theta)
        self.wall = np.where(signed & (self.origin < 0), 0.0, np.inf)
        # The limit lies between the farthest point known to be too low and the nearest known to be too high.
        self.inner, self.inner_height, self.inner_theta = self.origin.copy(), np.zeros(count), best.theta.copy()
        self.outer = np.full(count, np.inf)
        # Where the next refit starts, the value that it aims at, and the slope of the height expected there.
        self.start, self.aim, self.slope = best.theta.copy(), self.origin.copy(), np.zeros_like(self.origin)
        self.first_stride: Array = np.empty(count)
        self.limits = np.full(count, np.nan)
        # On many rows a refit is dear, and the profile is so straight that one Newton step from afar is exact.
        self.tolerance = np.where(problems.rows.counts.reshape(count, -1).sum(axis=1) > 20_000, 1e-2, 3e-4)

    def set_out(self, best: Tangents) -> Indices:
        """Aim at the limits that a curve linear in its parameters would have. Return the walks that have to be made."""
        everyone = np.arange(len(self.members))
        valid = np.isfinite(self.least + self.origin + self.unit + self.gradient.sum(axis=1))
        scaled = np.where(valid[:, None], self.gradient / best.lengths[everyone, self.members], 0.0)
        scaled = np.nan_to_num(scaled, posinf=0.0, neginf=0.0)
        pull = self._as_rows(
            everyone, np.nan_to_num(scaled / np.abs(scaled).max(axis=1, keepdims=True)), np.ones(len(valid))
        )
        pulled = replace(
            best,
            factor=np.concatenate([best.factor, pull[..., :-1]], axis=2),
            reachable=np.concatenate([np.zeros(best.reachable.shape), pull[..., -1]], axis=2),
            movable=np.ones(best.movable.shape, dtype=bool),
        )
        direction = pulled.step(self.problems.shared)
        direction /= np.vecdot(direction[everyone, self.members], self.gradient)[:, None, None]
        stride = self.unit / np.sqrt(np.square(best.change(direction)).sum(axis=(1, 2)))
        # Where the data hardly determine the quantity, the tangent says little about how far to go.
        size = np.where(self.origin != 0, np.abs(self.origin), np.inf)
        stride = np.where(stride < 1e6 * size, stride, np.where(np.isfinite(size), size, 1.0))
        self.aim = self._short_of_wall(everyone, self.origin + stride)
        self.first_stride, self.slope = self.aim - self.origin, 1 / stride
        self.start += np.nan_to_num(direction * self.first_stride[:, None, None])
        # An exact fit, or a quantity that no parameter moves, has no room on either side.
        is_exact = valid & ((self.unit <= 100 * best.rounding) | (self.aim == self.origin))
        self.limits[is_exact] = self.aim[is_exact]
        return np.flatnonzero(valid & ~is_exact)

    def advance(self, going: Indices, is_first: bool) -> Indices:
        """Refit at each walk's aim, and choose its next one. Return the walks that go on."""
        theta, value, height, slope, converged = self._refit(going, is_first)
        origin, inner, wall = self.origin[going], self.inner[going], self.wall[going]
        is_low = height < 1
        moved = value - inner
        newton = value + (1 - height) / slope
        # Beside a bound the pull is not balanced by the slope, so a Newton step is trusted only when it is short.
        has_arrived = converged & (np.abs(height - 1) < self.tolerance[going]) & np.isfinite(newton)
        is_stuck = is_low & (moved <= 1e-6 * (self.aim[going] - inner))
        # A side is open if the height would still be too low at the end of the floats, going on as it does now.
        e_folds = np.log(np.where(np.isinf(wall), (value - origin) / (inner - origin), inner / value))
        is_far = np.where(np.isinf(wall), value - origin > 1e3 * self.first_stride[going], value > 1e-4 * origin)
        is_level = (height - self.inner_height[going]) * 700 < e_folds * (1 - height)
        is_open = is_low & is_far & (is_level | is_stuck) & np.isinf(self.outer[going])
        is_open &= ~self._is_bounded(going, theta)

        gained = going[is_low & (moved > 0)]
        for known, new in ((self.inner, value), (self.inner_height, height), (self.inner_theta, theta)):
            known[gained] = new[is_low & (moved > 0)]
        self.outer[going] = np.where(is_low, self.outer[going], np.where(value > inner, value, self.aim[going]))
        # A refit from nearer by can pass a point that seemed too high.
        self.outer[going[self.outer[going] <= self.inner[going]]] = np.inf
        inner, outer = self.inner[going], self.outer[going]
        is_cliff = outer - inner <= 1e-9 * np.minimum(inner - origin, np.abs(inner))
        ended = [has_arrived, is_open, is_stuck | is_cliff]
        self.limits[going] = np.select(
            ended, [newton, wall, np.where(inner > 1e-25 * origin, np.minimum(inner, wall), inner)], np.nan
        )

        reach = np.where(inner > origin, inner - origin, self.first_stride[going])
        farthest = origin + reach * np.clip(reach / self.first_stride[going], 4, 30)
        is_inside = (newton > inner) & (newton < outer)
        # Aiming at the outer point itself, from close by, finds out whether it really is too high.
        is_close = (
            is_low & (outer - inner < 0.02 * reach) & (newton > outer + 10 * (outer - inner)) & np.isfinite(newton)
        )
        aim = np.where(is_inside, newton, np.where(is_close, 2 * outer - inner, (inner + outer) / 2))
        self.aim[going] = self._short_of_wall(going, np.minimum(aim, farthest))
        self.slope[going] = np.where(is_inside & (self.aim[going] == newton), slope, 0.0)
        is_near = converged & is_inside & (height < 1.3)
        self.start[going] = np.where(is_near[:, None, None], theta, self.inner_theta[going])
        return np.asarray(going[~(has_arrived | is_open | is_stuck | is_cliff)])

    def _refit(self, going: Indices, is_first: bool) -> tuple[Array, Array, Array, Array, Mask]:
        """Return where the pulled fits end: the parameters, value, height and slope, and whether they converged."""
        aim, unit, slope = self.aim[going], self.unit[going], self.slope[going]
        room = np.minimum(aim - self.origin[going], self.wall[going] - aim)
        steepness = _STIFFNESS * np.maximum(slope, 1 / room)
        # The profile pushes back, so the goal lies a little beyond the aim.
        goal, weight = aim + slope / steepness**2, unit * steepness
        unpulled = self.problems.take(going)

        def pull(which: Indices, theta: Array) -> Array:
            value, gradient = self._measure(going[which], theta)
            rows = self._as_rows(going[which], weight[which, None] * gradient, weight[which] * (goal[which] - value))
            return np.concatenate([unpulled.penalty(which, theta), rows], axis=2) if unpulled.penalty else rows

        problems, least = replace(unpulled, penalty=pull), self.least[going]
        start = problems.tangents(self.start[going])
        if is_first and len(astray := np.flatnonzero(~(start.rss < least + 9 * unit**2))):
            start.put(astray, problems.tangents(self.inner_theta[going[astray]], astray))
        enough = self.tolerance[going] * unit
        end = Run(problems, start, _STEPS_IN_A_REFIT).descend(_DAMPING, enough / np.sqrt(least + 2 * unit**2)).here
        value = self._measure(going, end.theta)[0]
        left = steepness * (goal - value)
        height = np.sqrt(np.maximum((end.rss - least) / unit**2 - left**2, 0.0))
        converged = (end.remaining < 30 * enough + end.rounding) | (end.rss > 0)
        return end.theta, value, height, steepness * left / height, converged

    def _is_bounded(self, going: Indices, theta: Array) -> Mask:
        """Return which quantities are held back by a bound that the user set."""
        curve, own = self.problems.curve, theta[np.arange(len(going)), self.members[going]]
        gradient = self._measure(going, theta)[1]
        pressed = ((own <= curve.lower) & (gradient < 0)) | ((own >= curve.upper) & (gradient > 0))
        return np.asarray(pressed.any(axis=1))

    def _short_of_wall(self, which: Indices, aim: Array) -> Array:
        """Approach zero by at most a factor of ten at a time."""
        return np.where(np.isinf(self.wall[which]), aim, np.minimum(aim, self.inner[which] / 10))

    def _measure(self, which: Indices, theta: Array) -> tuple[Array, Array]:
        return self.quantity(which, theta[np.arange(len(which)), self.members[which]])

    def _as_rows(self, which: Indices, slopes: Array, residuals: Array) -> Array:
        """Return one more row for each group of those problems, which is empty but in the quantity's own group."""
        rows = np.zeros((len(which), self.start.shape[1], 1, slopes.shape[1] + 1))
        rows[np.arange(len(which)), self.members[which], 0] = np.column_stack([slopes, residuals])
        return rows
