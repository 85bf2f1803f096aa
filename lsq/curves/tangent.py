"""The linear problem that stands for the curve near one point, reduced by QR to k rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dgeqrf

from lsq.base import Array, Mask
from lsq.curves.curve import Curve
from lsq.curves.points import Points

EPSILON = float(np.finfo(float).eps)
# A direction in which unit columns combine to less than this is taken to be redundant.
SINGULAR = 1e-12


@dataclass(frozen=True, eq=False)
class Tangent:
    theta: Array
    # Σ w·r².
    rss: float
    # The weighted Jacobian is Q · factor · diag(lengths), and `reachable` is Qᵀ times the weighted residuals.
    factor: Array
    lengths: Array
    reachable: Array
    # Not pressed against a bound.
    movable: Mask
    # The length of the residuals that rounding alone could leave.
    rounding: float

    def step(self, damping: Array | None = None) -> Array:
        """Minimises |r - J·step|² + Σ damping·(length·step)². With no damping, it is the Gauss-Newton step."""
        matrix, target = self.factor[:, self.movable], self.reachable
        if damping is not None:
            matrix = np.vstack([matrix, np.diag(np.sqrt(damping[self.movable]))])
            target = np.concatenate([target, np.zeros(matrix.shape[1])])
        scaled = np.zeros(len(self.theta))
        scaled[self.movable] = np.linalg.lstsq(matrix, target, rcond=SINGULAR)[0]
        with np.errstate(all="ignore"):
            return scaled / np.where(self.lengths > 0, self.lengths, np.inf)

    def gain(self, step: Array) -> float:
        """How far the step would lower the sum of squares, if the curve were linear in its parameters."""
        change = self.factor @ (step * self.lengths)
        return float(change @ (2 * self.reachable - change))

    @cached_property
    def remaining(self) -> float:
        """How far the Gauss-Newton step would move the fitted values. It is zero at a minimum."""
        return float(np.linalg.norm(self.factor @ (self.step() * self.lengths)))


@np.errstate(all="ignore")
def tangent_at(curve: Curve, points: Points, theta: Array) -> Tangent | None:
    """None if the curve or a derivative is not finite on some row."""
    size = len(theta)
    program = curve.program(range(size))
    packed: list[Array] = []
    for block in points.blocks():
        value, *slopes = program.run(curve.scope(theta, block.inputs))
        columns = np.empty((size + 1, len(block)))
        for j, slope in enumerate(slopes):
            columns[j] = slope
        np.subtract(block.y, value, out=columns[size])
        packed.append(_packed_triangle(block.weighted(columns).T))
    whole = np.triu(_packed_triangle(np.triu(packed).reshape(-1, size + 1)))
    lengths, rss = np.hypot.reduce(whole[:, :size], axis=0), float(whole[:, size] @ whole[:, size])
    rounding = EPSILON * (points.size + float(np.abs(theta) @ lengths))
    if not np.isfinite(rss + rounding):
        return None
    factor, reachable = whole[:size, :size] / np.where(lengths > 0, lengths, 1.0), whole[:size, size]
    downhill = factor.T @ reachable
    pressed = ((theta <= curve.lower) & (downhill <= 0)) | ((theta >= curve.upper) & (downhill >= 0))
    return Tangent(theta, rss, factor, lengths, reachable, ~pressed, rounding)


def _packed_triangle(matrix: Array) -> Array:
    """A square with the QR's triangle on and above its diagonal, and LAPACK's working below."""
    size = matrix.shape[1]
    top = dgeqrf(matrix, overwrite_a=True)[0][:size]
    square = np.zeros((size, size))
    square[: len(top)] = top
    return square
