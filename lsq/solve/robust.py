"""The robust losses on a problem: their thresholds, and the minima that a descent is judged against."""

import math

import numpy as np

from lsq.base import MAX_ROBUST_WORK, Array, InputError
from lsq.model.curve_model import as_curve, joined
from lsq.model.linear_model import as_linear
from lsq.model.model import Model
from lsq.solve.direct.ols import least_squares
from lsq.solve.losses import Absolute, Loss, Squared

NORMAL_MEDIAN = 0.6744897501960817  # of |z|


def tuned(kind: type[Loss], model: Model) -> Loss:
    if not kind.quadratic and len(model.y) * model.size**2 > MAX_ROBUST_WORK:
        raise InputError(
            f"The {kind.label} loss would take minutes on {len(model.y):,} rows by {model.size} terms: every step "
            f"reads them all. With that many terms the limit is {MAX_ROBUST_WORK // model.size**2:,} rows. "
            "Use squared loss, fewer terms or a filter."
        )
    return kind(kind.tuning * residual_spread(model)) if math.isfinite(kind.tuning) else kind()


def best_solution(model: Model, loss: Loss) -> Array:
    """Among several minima, the one nearest the least-absolute fit, which outliers move least."""
    if loss.quadratic:
        return least_squares_solution(model)
    start = best_solution(model, Squared() if loss == Absolute() else Absolute())
    return model.once(loss, lambda: nearest_minimum(model, loss, start))


def residual_spread(model: Model) -> float:
    """The median absolute residual of the least-absolute fit, as a normal standard deviation."""

    def compute() -> float:
        sizes = np.abs(model.residuals(best_solution(model, Absolute())))
        halves = np.quantile(sizes, [0.5 - 1e-12, 0.5 + 1e-12], weights=model.shares(), method="inverted_cdf")
        mean = float(np.average(sizes, weights=model.shares()))
        if halves.mean() > 1e-6 * mean > 1e-18 * model.magnitude:
            return float(halves.mean()) / NORMAL_MEDIAN
        # Over half the rows lie exactly on the fit.
        return mean / 10 if mean > 1e-12 * model.magnitude else model.magnitude

    return model.once("residual spread", compute)


def least_squares_solution(model: Model) -> Array:
    return least_squares(as_linear(model))[0] if model.is_linear else joined(as_curve(model).best)


def nearest_minimum(model: Model, loss: Loss, start: Array) -> Array:
    """A curve is taken for linear, solved as such, and linearised again, until it no longer moves."""
    if not model.linearised(None).least_error:
        return least_squares_solution(model)
    point, shares, residuals = start, model.shares(), model.residuals(start)
    for _ in range(1 if model.is_linear else 100):
        near, cost = model.linearised(point), shares @ loss.value(residuals)
        # The whitened columns are orthogonal, so their normal equations lose nothing.
        move = loss.minimise(near.white(), residuals, shares, np.zeros(near.rank)) if near.rank else np.zeros(0)
        while np.linalg.norm(move) > 1e-14 * model.magnitude:
            trial = np.clip(point + near.whitening @ move, *model.limits)
            if shares @ loss.value(after := model.residuals(trial)) <= cost * (1 + 1e-13):
                point, residuals = trial, after
                break
            move /= 2
        if np.linalg.norm(move) <= 1e-11 * np.sqrt(np.mean(residuals**2)) + 1e-14 * model.magnitude:
            break
    return point
