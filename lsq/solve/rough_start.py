"""A curve's default start: in the best valley that the search found, some way up its side.

Started on the answer, a run would show nothing.
"""

from contextlib import suppress

import numpy as np

from lsq.base import Array, InputError
from lsq.model.curve import Curve
from lsq.model.curve_model import CurveModel
from lsq.solve.search import Points, Solution, levenberg_marquardt


def rough_start(model: CurveModel) -> Array:
    def choose() -> Array:
        return np.concatenate([_up_the_side(model.curve, *pair) for pair in zip(model.parts, model.best, strict=True)])

    return model.once("rough start", choose)


def is_same_minimum(one: Solution, other: Solution, points: Points) -> bool:
    gap = np.abs(one.theta - other.theta) * other.diagnosis.lengths
    return one.diagnosis.outcome is other.diagnosis.outcome and bool(np.all(gap <= 1e-5 * points.spread))


@np.errstate(all="ignore")
def _up_the_side(curve: Curve, points: Points, best: Solution) -> Array:
    fallback: Array = best.path.thetas[0]
    sample, theta = points.sample(300, np.random.default_rng(0)), best.theta
    # Alone, each of these moves would cost all that the curve explains.
    moves = points.spread / best.diagnosis.lengths
    moves[curve.nonlinear] = np.minimum(moves, np.where(theta != 0, np.abs(theta), np.inf))[curve.nonlinear]
    moves *= np.where(theta < 0, 1, -1)
    if not (best.diagnosis.at_minimum and np.all(np.isfinite(moves) & (moves != 0))):
        return fallback
    for share in (0.7, 0.3, 0.1):
        place = 10.0 ** np.floor(np.log10(np.abs(moves) * share / 4))
        start = np.array([float(f"{value:.12g}") for value in np.round((theta + share * moves) / place) * place])
        start = np.clip(start, curve.lower, curve.upper)
        with suppress(InputError):
            reference = best if sample is points else levenberg_marquardt(curve, sample, theta, most_steps=40)
            if is_same_minimum(levenberg_marquardt(curve, sample, start, most_steps=40), reference, sample):
                return np.asarray(start)
    return fallback
