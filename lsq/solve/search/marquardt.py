"""Levenberg-Marquardt within bounds, then Gauss-Newton for the last digits."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lsq import progress
from lsq.base import Array
from lsq.model.curve import Curve
from lsq.solve.search.points import Points
from lsq.solve.search.tangent import EPSILON, Tangent, tangent_at, with_linear_solved

MOST_STEPS = 2_000
FIRST_DAMPING = 1e-2
_NEAR_DAMPING = 1e-12
_MOST_POLISHING_STEPS = 100


@dataclass(frozen=True, eq=False)
class Path:
    """One row for the start, and one for each step taken."""

    thetas: Array
    rss: Array
    # That of the step which led here: NaN at the start, and 0 for a Gauss-Newton step.
    dampings: Array


def minimise(
    curve: Curve, points: Points, start: Tangent, most_steps: int = MOST_STEPS, near: bool = False
) -> tuple[Tangent, Path]:
    """`near` says that the start is all but at its minimum, where damping only costs steps."""
    visited = [(start, np.nan)]
    with np.errstate(all="ignore"):
        for step in islice(damped_steps(curve, points, start, near), most_steps):
            visited.append(step)
            progress.report("Fitting the curve", len(visited) / most_steps)
        spare = min(most_steps + 1 - len(visited), _MOST_POLISHING_STEPS)
        visited += [(here, 0.0) for here in islice(polishing_steps(curve, points, visited[-1][0]), spare)]
    tangents, dampings = zip(*visited, strict=True)
    path = Path(np.array([at.theta for at in tangents]), np.array([at.rss for at in tangents]), np.array(dampings))
    return tangents[-1], path


def damped_steps(curve: Curve, points: Points, here: Tangent, near: bool) -> Iterator[tuple[Tangent, float]]:
    """Heavy damping gives a short step downhill, and light damping the jump to the tangent's minimum."""
    damping = _NEAR_DAMPING if near else FIRST_DAMPING
    scales, growth = here.lengths if near else _first_scales(curve, points, here), 2.0
    while here.remaining > max(1e-7 * np.sqrt(here.rss), here.rounding) and damping < 1e30:
        # A parameter whose effect has just faded keeps its damping for a while, or it would leap away.
        fading = np.minimum(scales / np.where(here.lengths > 0, here.lengths, np.inf), 1e6)
        step = here.step(damping * fading**2)
        promised = here.gain(step)
        if not promised > EPSILON * here.rss:
            return
        trial = tangent_at(curve, points, np.clip(here.theta + step, curve.lower, curve.upper))
        if trial is None or trial.rss >= here.rss:
            damping, growth = damping * growth, 2 * growth
            continue
        yield trial, damping
        delivered = min((here.rss - trial.rss) / promised, 1.0)
        damping, growth = max(damping * max(0.1, 1 - (2 * delivered - 1) ** 3), 1e-30), 2.0
        here, scales = trial, np.maximum(trial.lengths, scales / 2)


def _first_scales(curve: Curve, points: Points, here: Tangent) -> Array:
    """With an amplitude far too small, a rate seems to matter little and would leap. So damp it as if it were right."""
    solved = with_linear_solved(curve, points, here) if curve.linear and curve.nonlinear else None
    return here.lengths if solved is None else np.maximum(here.lengths, solved.lengths)


def polishing_steps(curve: Curve, points: Points, here: Tangent) -> Iterator[Tangent]:
    """The loss stops falling at half the digits, but the step keeps shrinking until all of them are right."""
    # With many rows each step is dear, and by then the parameters are within 1e-4 of a standard error.
    enough = 1e-4 / np.sqrt(len(points)) if len(points) > 100_000 else 1e-14
    while here.remaining > max(enough * np.sqrt(here.rss), here.rounding / 100):
        trial = _gauss_newton(curve, points, here)
        # A step along a curved valley lands a little up its side, and the next one comes back down.
        if trial and not _is_closer(trial, here):
            trial = _gauss_newton(curve, points, trial)
        if not (trial and _is_closer(trial, here)):
            return
        yield trial
        here = trial


def _gauss_newton(curve: Curve, points: Points, here: Tangent) -> Tangent | None:
    return tangent_at(curve, points, np.clip(here.theta + here.step(), curve.lower, curve.upper))


def _is_closer(trial: Tangent, here: Tangent) -> bool:
    no_higher = np.sqrt(trial.rss) <= np.sqrt(here.rss) * (1 + 1e-12) + here.rounding
    return bool(no_higher and trial.remaining < here.remaining)
