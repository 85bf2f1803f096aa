"""The triangular factor of [design, target]: all that squared loss needs to know of the rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lapack, qr_delete, solve_triangular

from lsq import progress
from lsq.base import Array
from lsq.model.basis import Basis

EPSILON = float(np.finfo(float).eps)


def row_blocks(rows: int, width: int, task: str) -> Iterator[slice]:
    """Slices small enough to stay in the processor's cache."""
    size = int(np.clip(2**18 // width, 2048, 32768))
    for start in range(0, rows, size):
        progress.report(task, start / rows)
        yield slice(start, min(start + size, rows))


def absorb(factor: Array, block: Array) -> Array:
    """The factor once these rows are added, by Householder reflections. Overwrites `block`."""
    width = factor.shape[1]
    updated: Array = lapack.dtpqrt(0, min(width, max(4, width // 16)), factor, block, overwrite_b=True)[0]
    return updated


def augmented(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None, rows: slice) -> Array:
    block = np.empty((rows.stop - rows.start, len(basis.terms) + 1), order="F")
    basis.design([x[rows] for x in inputs], out=block)
    np.subtract(y[rows], basis.target.centre, out=block[:, -1])
    if weights is not None:
        block *= np.sqrt(weights[rows])[:, None]
    return block


def factorise(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None) -> Array:
    """Scaled so that the squared length of factor @ [solution, -1] is the weighted mean squared error."""
    width = len(basis.terms) + 1
    factor: Array = np.zeros((width, width), order="F")
    for rows in row_blocks(len(y), width, "Fitting"):
        factor = absorb(factor, augmented(basis, inputs, y, weights, rows))
    return _positive(factor) / float(np.sqrt(len(y) if weights is None else weights.sum()))


def drop_redundant(factor: Array, rounding: Array) -> tuple[Array, list[int]]:
    """Remove each column that the earlier ones explain to within rounding; return the positions kept.

    `rounding` is each column's own uncertainty, relative to its length.
    """
    noise = np.linalg.norm(factor[:, :-1], axis=0) * rounding
    kept = list(range(len(noise)))
    j = 0
    while j < len(kept):
        shares = solve_triangular(factor[:j, :j], factor[:j, j]) if j else np.zeros(0)
        if abs(factor[j, j]) > noise[kept[j]] + np.abs(shares) @ noise[kept[:j]]:
            j += 1
        else:
            factor = qr_delete(np.eye(len(factor)), factor, j, which="col")[1][:-1]
            del kept[j]
    return _positive(factor), kept


def _positive(factor: Array) -> Array:
    signed: Array = np.triu(factor) * np.where(np.diag(factor) < 0, -1.0, 1.0)[:, None]
    return signed
