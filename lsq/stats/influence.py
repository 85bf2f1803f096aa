"""These statistics say how each row sits in a fit: its residual, its leverage and its pull.

NaN stands for undefined.
"""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.model.blocks import row_blocks
from lsq.solve.fit import Fit
from lsq.solve.linearised import Linearised
from lsq.stats.scatter import Scatter, minimum_of

_FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class RowStatistics:
    leverage: Array
    freedom: Array  # 1 - leverage; undefined where a row alone determines a coefficient
    standardised: Array  # each residual in its own standard deviations
    cooks: Array


def row_statistics(fit: Fit, scatter: Scatter) -> RowStatistics:
    near = minimum_of(fit)
    variances = np.where(scatter.variances > 0, scatter.variances, np.nan)[fit.model.row_groups]
    reach, freedom = leverage(near), residual_freedom(near)
    units = near.weighted(1 / np.sqrt(variances * freedom))
    rank = near.is_seen.sum(axis=1)[fit.model.row_groups] if scatter.is_separate else near.rank
    cooks = (pulls(fit) * units / stiffness(fit)) ** 2 * reach / (np.maximum(rank, 1) * freedom)
    return RowStatistics(reach, freedom, near.residuals * units, cooks)


def leverage(near: Linearised) -> Array:
    def compute() -> Array:
        whites = (near.white(rows) for rows in row_blocks(len(near.y), len(near.model.free)))
        return np.concatenate([np.einsum("ij,ij->i", white, white).clip(max=1) for white in whites])

    return near.once("leverage", compute)


def residual_freedom(near: Linearised) -> Array:
    """Return the share of each row's variance that is left in its residual."""
    return np.where(leverage(near) < _FULL_LEVERAGE, 1 - leverage(near), np.nan)


def pulls(fit: Fit) -> Array:
    """Return the residuals as the loss counts them: a robust one caps the large ones."""
    residuals = minimum_of(fit).residuals
    return residuals if fit.loss.quadratic else fit.loss.slope(residuals) / 2


def stiffness(fit: Fit) -> float:
    """Return the loss's mean curvature over the rows, relative to that of squares."""
    if fit.loss.quadratic or fit.why_no_errors:
        return 1.0
    mean = float(np.mean(fit.model.shares() * fit.loss.curvature(fit.residuals))) / 2
    return mean if mean > 0 else np.nan
