"""How a fit sits among its rows: their scatter, their residuals and their pull on it. NaN stands for undefined."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.model.factor import EPSILON, row_blocks
from lsq.solve.fit import Fit, Status
from lsq.solve.robust import NORMAL_MEDIAN

_FULL_LEVERAGE = 1 - 1e-10


def is_exact(fit: Fit) -> bool:
    """Whether the least-squares residuals are no more than the rounding of the target."""
    model = fit.model
    rounding = EPSILON * model.magnitude * (0.5 if model.is_linear else 4)
    return fit.linearised.least_error <= min(rounding**2, 1e-18 * model.variation)


def spare_rows(fit: Fit) -> int:
    return fit.rows_used - fit.linearised.rank


def scatter(fit: Fit) -> float:
    """The variance of an observation whose weight is 1. Under a robust loss it is that of the ordinary rows."""
    model = fit.model
    spare = spare_rows(fit)
    if fit.why_no_errors or not spare:
        return np.nan
    if is_exact(fit):
        return 0.0
    if fit.loss.quadratic:
        return fit.linearised.least_error * model.total_weight / spare

    def from_the_median() -> float:
        spread = np.median(np.abs(fit.residuals) * np.sqrt(model.shares())) / NORMAL_MEDIAN
        return float(spread**2 * model.total_weight / spare)

    return fit.once("scatter", from_the_median)


def leverage(fit: Fit) -> Array:
    near, shares, count = fit.linearised, fit.model.shares(), fit.rows_used

    def compute() -> Array:
        values = np.empty(count)
        for rows in row_blocks(count, fit.model.size, "Computing leverage"):
            white = near.white(rows)
            values[rows] = np.einsum("ij,ij->i", white, white) * shares[rows] / count
        return np.minimum(values, 1)

    # A curve's leverage belongs to a minimum, so a run that is not at one has none.
    return near.once("leverage", compute) if fit.model.is_linear or not fit.why_no_errors else np.full(count, np.nan)


@dataclass(frozen=True, eq=False)
class RowStatistics:
    residuals: Array  # observed minus fitted
    leverage: Array
    pulls: Array  # the residuals as the loss counts them: a robust one caps the large ones
    standardised: Array
    cooks: Array
    freedom: Array  # 1 - leverage; undefined where a row alone determines a coefficient


def row_statistics(fit: Fit) -> RowStatistics:
    def compute() -> RowStatistics:
        model, shares, reach = fit.model, fit.model.shares(), leverage(fit)
        freedom = np.where(reach < _FULL_LEVERAGE, 1 - reach, np.nan)
        variance = scatter(fit) * len(shares) / model.total_weight
        units = np.sqrt(shares / ((variance or np.nan) * freedom))
        pulls = _pulls(fit)
        cooks = (pulls * units / stiffness(fit)) ** 2 * reach / (max(fit.linearised.rank, 1) * freedom)
        return RowStatistics(fit.residuals, reach, pulls, fit.residuals * units, cooks, freedom)

    return fit.once("row statistics", compute)


def _pulls(fit: Fit) -> Array:
    if fit.why_no_errors:
        return np.full(fit.rows_used, np.nan)
    if not fit.loss.quadratic:
        return fit.loss.slope(fit.residuals) / 2
    # A descent stops 7 digits from the minimum, and on very precise data a test would find that remainder.
    if fit.plan:
        cost = fit.plan.cost
        end = cost.nearest_optimum(fit.descent[1].parameters[-1])
        return fit.model.residuals(cost.space.solution(end))
    return fit.residuals


def stiffness(fit: Fit) -> float:
    """The loss's mean curvature over the rows, beside that of squares."""
    if fit.loss.quadratic or fit.why_no_errors:
        return 1.0
    mean = float(np.mean(fit.model.shares() * fit.loss.curvature(fit.residuals))) / 2
    return mean if mean > 0 else np.nan


def leave_one_out_error(fit: Fit) -> float:
    """Of linear least squares only. Undefined when some row alone determines a coefficient."""
    if not (fit.loss.quadratic and fit.model.is_linear):
        return np.nan
    rows = row_statistics(fit)
    residuals = rows.residuals if fit.model.spec.ridge and fit.status is Status.OK else rows.pulls
    return float(np.mean(fit.model.shares() * (residuals / rows.freedom) ** 2))
