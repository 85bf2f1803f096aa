"""From readings of y back to x, on a straight line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lsq.base import InputError
from lsq.stats.inference import Inference
from lsq.stats.prediction import weights_at


@dataclass(frozen=True)
class Calibration:
    """In the feature's own units. The bounds are NaN where no interval exists; `note` says why."""

    estimate: float
    lower: float
    upper: float
    note: str = ""


def calibrate(inference: Inference, readings: Sequence[float]) -> Calibration:
    """Fieller's interval for one sample read several times: every x whose band holds the mean reading."""
    problem = inference.problem
    basis, feature = problem.basis, problem.basis.line_feature
    if feature is None:
        raise InputError("Calibration needs a straight line: one numeric feature, at degree 1.")
    if not len(readings) or (basis.target.log and min(readings) <= 0):
        raise InputError("Give one or more readings, above zero if the target is logged.")
    solution = inference.fit.solution
    slope, centre = solution[-1], feature.centre if basis.intercept else 0.0
    rise = basis.target.encode(np.array(readings, dtype=float)).mean() - basis.target.centre
    rise -= solution[0] if basis.intercept else 0
    if not 0 < abs(slope) < 1e150:
        return Calibration(np.nan, np.nan, np.nan, "The line is flat or upright, so a reading says nothing about x.")

    estimate = centre + rise / slope
    weight = weights_at(problem, [np.array([estimate])])[0]
    covariance = np.zeros((2, 2))  # of the level at the centre, and of the slope
    covariance[-problem.size :, -problem.size :] = problem.whitening @ inference.white_covariance @ problem.whitening.T
    covariance[0, 0] += inference.variance / (weight * len(readings))
    spread = inference.t_quantile**2 * covariance
    # The bounds are the roots of a·d² + 2b·d + c, with d measured from the estimate.
    at = np.array([1.0, estimate - centre])
    a, b, c = slope**2 - spread[1, 1], -(spread[1] @ at), -(at @ spread @ at)
    if a <= 0:
        note = "The slope is too uncertain to calibrate with: at this level it cannot be told from zero."
        return Calibration(np.nan, np.nan, np.nan, note)
    root = np.sqrt(max(b * b - a * c, 0)) if np.isfinite(c) else np.nan
    values = feature.decode(estimate + np.array([0, -b - root, -b + root]) / (a if np.isfinite(a) else 1))
    note = ""
    if inference.fit.why_no_errors:
        note = f"This run gives no interval, because {inference.fit.why_no_errors}."
    elif np.isnan(root):
        note = "The data gives no estimate of the scatter here, so there is no interval."
    elif not feature.low <= estimate <= feature.high:
        note = "This is an extrapolation: it lies outside the range of the data."
    return Calibration(float(values[0]), float(values[1]), float(values[2]), note)
