"""The linear problem that stands for the curve near one point, reduced by QR to k rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dgeqrf

from lsq.base import Array, Mask
from lsq.model.curve import Curve
from lsq.solve.search.points import Points

EPSILON = float(np.finfo(float).eps)
# A direction in which unit columns combine to less than this is taken to be redundant.
SINGULAR = 1e-12
_MANY_ROWS = 20_000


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
    whole = _by_cholesky(_blocks(curve, points, theta)) if len(points) > _MANY_ROWS else None
    if whole is None:
        whole = _by_qr(_blocks(curve, points, theta))
    lengths, rss = np.hypot.reduce(whole[:, :size], axis=0), float(whole[:, size] @ whole[:, size])
    rounding = EPSILON * (points.size + float(np.abs(theta) @ lengths))
    if not np.isfinite(rss + rounding):
        return None
    factor, reachable = whole[:size, :size] / np.where(lengths > 0, lengths, 1.0), whole[:size, size]
    downhill = factor.T @ reachable
    pressed = ((theta <= curve.lower) & (downhill <= 0)) | ((theta >= curve.upper) & (downhill >= 0))
    return Tangent(theta, rss, factor, lengths, reachable, ~pressed, rounding)


def with_linear_solved(curve: Curve, points: Points, here: Tangent) -> Tangent | None:
    """At the best values of the linear parameters, with the others held."""
    is_linear = np.isin(np.arange(len(here.theta)), curve.linear)
    solved = here.theta + replace(here, movable=is_linear).step()
    return tangent_at(curve, points, np.clip(solved, curve.lower, curve.upper))


def _blocks(curve: Curve, points: Points, theta: Array) -> Iterator[Array]:
    """(k + 1, rows) at a time: the weighted derivatives, then the weighted residuals."""
    program = curve.program(range(len(theta)))
    for block in points.blocks():
        value, *slopes = program.run(curve.scope(theta, block.inputs))
        columns = np.empty((len(theta) + 1, len(block)))
        for j, slope in enumerate(slopes):
            columns[j] = slope
        np.subtract(block.y, value, out=columns[-1])
        yield block.weighted(columns)


def _by_cholesky(blocks: Iterator[Array]) -> Array | None:
    """The same triangle as the QR's, several times faster. None if that would leave fewer than ten digits."""
    gram = np.sum([np.vecdot(block[:, None], block) for block in blocks], axis=0)
    lengths = np.sqrt(np.diag(gram))
    if not ((lengths > 1e-140) & (lengths < 1e140)).all():
        return None
    cosines = gram / np.outer(lengths, lengths)
    if np.linalg.eigvalsh(cosines)[0] < 1e-5:
        return None
    return np.asarray(np.linalg.cholesky(cosines).T * lengths)


def _by_qr(blocks: Iterator[Array]) -> Array:
    triangles = np.triu([_packed_triangle(block.T) for block in blocks])
    return np.triu(_packed_triangle(triangles.reshape(-1, triangles.shape[-1])))


def _packed_triangle(matrix: Array) -> Array:
    """A square with the QR's triangle on and above its diagonal, and LAPACK's working below."""
    size = matrix.shape[1]
    top = dgeqrf(matrix, overwrite_a=True)[0][:size]
    square = np.zeros((size, size))
    square[: len(top)] = top
    return square
