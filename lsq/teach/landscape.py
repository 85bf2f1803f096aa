"""The cost over a window of two parameters."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lsq.base import Array
from lsq.model.nonlinear import MANY_ROWS, as_curve, joined
from lsq.model.problem import Problem
from lsq.solvers.objective import Objective

_SIDE = 81
SAMPLE_ROWS = 1_000
_MOST_MINIMA = 10


@dataclass(frozen=True, eq=False)
class Landscape:
    axes: tuple[int, int | None]  # positions of the parameters; a model with one has no second
    units: Array  # of each parameter on the map: scaling only stretches a curve's map, so that is in the file's units
    titles: tuple[str, str]
    x: Array
    y: Array
    cost: Array  # cost[j, i] is at (x[i], y[j]); NaN where it is undefined
    ceiling: float  # the cost is drawn up to here
    others: Array  # the parameters of the other minima in the window
    note: str

    @property
    def relief(self) -> Array:
        """The root of the cost above its floor, so that the rings of a bowl are evenly spaced."""
        floor = np.nanmin(self.cost)
        relief: Array = np.sqrt(np.minimum((self.cost - floor) / (self.ceiling - floor or 1), 1) + 1e-3)
        return relief

    def project(self, parameters: Array) -> tuple[Array, Array]:
        first, second = self.axes
        with np.errstate(over="ignore"):
            shown = parameters * self.units
        return shown[..., first], np.zeros_like(shown[..., first]) if second is None else shown[..., second]


def chosen_axes(problem: Problem, wanted: tuple[str, ...] = ()) -> tuple[int, int | None]:
    names = problem.names
    if len(set(wanted) & set(names)) == 2:
        return names.index(wanted[0]), names.index(wanted[1])
    if problem.size == 1:
        return 0, None
    return (1, 2) if problem.size > 2 and problem.is_linear and problem.model.intercept else (0, 1)


def landscape(objective: Objective, axes: tuple[int, int | None], frame: Array, extra: Array) -> Landscape:
    """The window is set by the optimum and `frame`; `extra` points widen it only if outside."""
    space, problem = objective.space, objective.problem
    shown = [axis for axis in axes if axis is not None]
    low, high = (_line_window if problem.is_linear else _curve_window)(objective, frame, extra, shown)
    key = "landscape", space.scaled, objective.loss, objective.multiplier, axes, *low[shown], *high[shown]
    return problem.once(key, lambda: _survey(objective, axes, low, high, frame))


def _survey(objective: Objective, axes: tuple[int, int | None], low: Array, high: Array, frame: Array) -> Landscape:
    space, problem, (first, second) = objective.space, objective.problem, axes
    x = np.linspace(low[first], high[first], _SIDE)
    y = np.linspace(-1, 1, _SIDE) if second is None else np.linspace(low[second], high[second], _SIDE)
    grid = np.tile(objective.optimum, (_SIDE, _SIDE, 1))
    grid[..., first] = x
    if second is not None:
        grid[..., second] = y[:, None]
    preview = objective.sampled(SAMPLE_ROWS)
    cost = preview.cost(grid)
    ceiling = float(np.max(cost, where=np.isfinite(cost), initial=0))
    units: Array = np.ones(problem.size)
    if not problem.is_linear:
        # An exponential's wall would flatten all else.
        flat = objective.multiplier * float(objective.loss.value(np.sqrt(np.array(problem.variation))))
        ceiling = min(ceiling, 2.2 * max(float(preview.cost(frame).max()), objective.minimum + flat))
        cost, units = np.minimum(cost, 100 * ceiling), space.coefficients(units)
    names = [f"{name} (scaled)" if space.scaled and problem.is_linear else name for name in parameter_names(problem)]
    notes = ["a slice through the optimum"] if problem.size > 2 else []
    notes += [] if preview is objective else [f"from a sample of {SAMPLE_ROWS:,} rows"]
    titles = names[first], "(no second coefficient)" if second is None else names[second]
    others = _other_minima(objective, grid, cost)
    others = others[
        np.all((others >= low) & (others <= high), axis=1, where=np.array([j in axes for j in range(problem.size)]))
    ]
    y = y if second is None else y * units[second]
    return Landscape(axes, units, titles, x * units[first], y, cost, ceiling, others, ", ".join(notes))


def _other_minima(objective: Objective, grid: Array, cost: Array) -> Array:
    """A dip in the grid may be only a narrow valley passing between its points, so each is followed to its floor."""
    found = [objective.optimum]
    if not objective.is_convex and objective.loss.smooth and len(objective.problem.y) <= MANY_ROWS:
        around = sliding_window_view(np.pad(np.nan_to_num(cost, nan=np.inf), 1, constant_values=-np.inf), (3, 3))
        dips = (cost == around.min(axis=(2, 3))) & (cost < around.max(axis=(2, 3)))
        if not np.ptp(grid[:, 0], axis=0).any():
            dips[np.arange(_SIDE) != _SIDE // 2] = False
        for dip in grid[dips][np.argsort(cost[dips])[:_MOST_MINIMA]]:
            minimum = objective.nearest_optimum(dip)
            if all(objective.space.distance(minimum - known, known) > 1e-4 for known in found):
                found.append(minimum)
    return np.array(found)[1:]


def parameter_names(problem: Problem) -> list[str]:
    return [*problem.names[:-1], "slope"] if problem.line_feature else problem.names


def _curve_window(objective: Objective, frame: Array, extra: Array, shown: list[int]) -> tuple[Array, Array]:
    """Around the optimum, the start and the nearer of the other minima, and within any bounds."""
    space, problem, centre = objective.space, as_curve(objective.problem), objective.optimum
    alone = np.sqrt(problem.variation or 1) / np.maximum(np.linalg.norm(space.factor, axis=0), 1e-300)
    points = [centre, *frame, *(2 * centre - frame)]
    for other in problem.minima[0].others:
        point = space.from_solution(joined([other, *problem.best[1:]]))
        points += [point] if np.all(np.abs(point - centre)[shown] < 15 * alone[shown]) else []
    least, most = np.min(points, axis=0), np.max(points, axis=0)
    margin = np.maximum(0.35 * (most - least), 0.1 * np.minimum(alone, np.abs(centre) + (centre == 0) * alone))
    low, high = least - margin, most + margin
    # A width or a time constant has a wall at zero, with nothing of interest behind it.
    bends = np.tile(np.isin(range(len(problem.curve.names)), problem.curve.nonlinear), len(problem.parts))
    low = np.where(bends & (least > 0), np.maximum(low, least / 4), low)
    high = np.where(bends & (most < 0), np.minimum(high, most / 4), high)
    low, high = _widened(low, high, extra)
    return (
        (low, high) if space.limits is None else (np.maximum(low, space.limits[0]), np.minimum(high, space.limits[1]))
    )


def _widened(low: Array, high: Array, extra: Array) -> tuple[Array, Array]:
    least, most = extra.min(axis=0), extra.max(axis=0)
    return np.where(least < low, least - 0.08 * (high - least), low), np.where(
        most > high, most + 0.08 * (most - low), high
    )


def _line_window(objective: Objective, frame: Array, extra: Array, shown: list[int]) -> tuple[Array, Array]:
    middle, half = objective.optimum, _half_widths(objective, frame, shown)
    if not objective.loss.convex:
        # Its basins lie around the OLS answer, which is a compromise between them.
        middle, half = objective.space.least_squares, 1.3 * half
    reach = np.abs(extra - middle).max(axis=0)
    half = np.where(reach > half, 1.15 * reach, half)
    return middle - half, middle + half


def _half_widths(objective: Objective, frame: Array, shown: list[int]) -> Array:
    space = objective.space
    offsets = frame - objective.optimum
    # How far each parameter alone must move to raise the error as much as the furthest point does.
    rise = (
        max(
            float(np.linalg.norm(offsets @ space.factor.T, axis=1).max()),
            0.5 * float(np.sqrt(space.problem.linearised(None).least_error)),
        )
        or space.problem.magnitude
    )
    # Near the limit, a first step lands at the mirror image across the valley.
    steepest = objective.directions[2][0]
    mirrored = offsets - 2 * np.outer(offsets @ steepest, steepest)
    half: Array = np.maximum(1.25 * np.abs(offsets), 1.1 * np.abs(mirrored)).max(axis=0)
    alone = rise / np.linalg.norm(space.factor, axis=0)
    if space.scaled:
        half[:] = half[shown].max() or alone[0]  # equal, so that a round bowl looks round
    least = (0.05 if objective.loss.quadratic else 1.25) if space.scaled else 0.6
    widths: Array = np.maximum(half, least * alone)
    return widths
