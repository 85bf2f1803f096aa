"""The cost over a window of two parameters."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.model.problem import Problem
from lsq.solvers.objective import Objective

_SIDE = 81
_SAMPLE_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Landscape:
    axes: tuple[int, int | None]  # positions of the parameters; a model with one has no second
    titles: tuple[str, str]
    x: Array
    y: Array
    cost: Array  # cost[j, i] is at (x[i], y[j])
    note: str

    @property
    def relief(self) -> Array:
        """The root of the cost above its floor, so that the rings of a bowl are evenly spaced."""
        excess = self.cost - self.cost.min()
        relief: Array = np.sqrt(excess / (excess.max() or 1) + 1e-3)
        return relief

    def project(self, parameters: Array) -> tuple[Array, Array]:
        first, second = self.axes
        return parameters[..., first], parameters[..., first] * 0 if second is None else parameters[..., second]


def chosen_axes(problem: Problem, wanted: tuple[str, ...] = ()) -> tuple[int, int | None]:
    names = problem.names
    if len(set(wanted) & set(names)) == 2:
        return names.index(wanted[0]), names.index(wanted[1])
    if problem.size == 1:
        return 0, None
    return (1, 2) if problem.size > 2 and problem.basis.intercept else (0, 1)


def landscape(objective: Objective, axes: tuple[int, int | None], frame: Array, extra: Array) -> Landscape:
    """The window is centred on the optimum and set by `frame`; `extra` points widen it only if outside."""
    space, centre = objective.space, objective.optimum
    half = _half_widths(objective, frame, [axis for axis in axes if axis is not None])
    middle = centre
    if not objective.loss.convex:
        # Its basins lie around the OLS answer, which is a compromise between them.
        middle, half = space.least_squares, 1.3 * half
    reach = np.abs(extra - middle).max(axis=0)
    half = np.where(reach > half, 1.15 * reach, half)

    ticks = np.linspace(-1, 1, _SIDE)
    first, second = axes
    x = middle[first] + half[first] * ticks
    y = ticks if second is None else middle[second] + half[second] * ticks
    grid = np.tile(centre, (_SIDE, _SIDE, 1))
    grid[..., first] = x
    if second is not None:
        grid[..., second] = y[:, None]
    preview = objective.sampled(_SAMPLE_ROWS)

    names = [f"{name} (scaled)" if space.scaled else name for name in _parameter_names(space.problem)]
    notes = ["a slice through the optimum"] if len(centre) > 2 else []
    notes += [] if preview is objective else [f"from a sample of {_SAMPLE_ROWS:,} rows"]
    titles = names[first], "(no second coefficient)" if second is None else names[second]
    return Landscape(axes, titles, x, y, preview.cost(grid), ", ".join(notes))


def _parameter_names(problem: Problem) -> list[str]:
    return ["slope" if problem.basis.line_feature and term.power else term.name for term in problem.basis.terms]


def _half_widths(objective: Objective, frame: Array, shown: list[int]) -> Array:
    space = objective.space
    offsets = frame - objective.optimum
    # How far each parameter alone must move to raise the error as much as the furthest point does.
    rise = (
        max(
            float(np.linalg.norm(offsets @ space.factor.T, axis=1).max()),
            0.5 * float(np.sqrt(space.problem.least_error)),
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
