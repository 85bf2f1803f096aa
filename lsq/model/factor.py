"""The triangular factor of [design, target] is all that squared loss needs to know of the rows."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from lsq import progress
from lsq.base import Array
from lsq.messages import say
from lsq.model.basis import Basis

EPSILON = float(np.finfo(float).eps)
_ONE_AT_A_TIME = threading.Lock()  # the limit on BLAS's threads is one for the whole process


_GOING_THROUGH = say("Going through the rows")
_SMALL = 64  # NumPy is quick enough for matrices this wide, and saves the time that SciPy takes to import


def solve_triangular(triangle: Array, targets: Array, transposed: bool = False) -> Array:
    """Return the x with triangle @ x = targets, or with the transpose of this upper triangle."""
    if len(triangle) > _SMALL:
        from scipy import linalg

        return np.asarray(linalg.solve_triangular(triangle, targets, trans=int(transposed), check_finite=False))
    # On an upper triangle, Gaussian elimination is just back substitution. Reversed, the transpose is upper too.
    with np.errstate(all="ignore"):
        if transposed:
            return np.asarray(np.linalg.solve(triangle.T[::-1, ::-1], targets[::-1])[::-1])
        return np.asarray(np.linalg.solve(triangle, targets))


def _block_rows(width: int) -> int:
    """Return a number of rows that stays in the processor's cache."""
    return int(np.clip(2**18 // width, 2048, 32768))


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Yield the rows a block at a time, and report the progress."""
    size = _block_rows(width)
    for start in range(0, rows, size):
        progress.report(_GOING_THROUGH, start / rows)
        yield slice(start, min(start + size, rows))


def absorb(factor: Array, block: Array) -> Array:
    """Return the factor once these rows are added, by Householder reflections. It may overwrite `block`."""
    width = factor.shape[1]
    if width <= _SMALL and len(block) <= 2048:
        return np.asarray(np.linalg.qr(np.vstack([factor, block]), mode="r"))
    from scipy.linalg import lapack

    return np.asarray(lapack.dtpqrt(0, min(width, max(4, width // 16)), factor, block, overwrite_b=True)[0])


def augmented(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None, rows: slice) -> Array:
    block = np.empty((rows.stop - rows.start, len(basis.terms) + 1), order="F")
    basis.design([x[rows] for x in inputs], out=block)
    np.subtract(y[rows], basis.target.centre, out=block[:, -1])
    if weights is not None:
        block *= np.sqrt(weights[rows])[:, None]
    return block


def factorise(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None) -> Array:
    """Return the factor, with which |factor @ [solution, -1]|² is the weighted mean squared error."""
    width = len(basis.terms) + 1
    size = _block_rows(width)

    def triangle(start: int) -> Array:
        block = augmented(basis, inputs, y, weights, slice(start, min(start + size, len(y))))
        if len(y) <= size:
            return np.asarray(np.linalg.qr(block, mode="r"))
        from scipy.linalg import lapack  # unlike NumPy's, this works in place

        reflected: Array = lapack.dgeqrf(block, lwork=32 * width, overwrite_a=True)[0]
        return np.triu(reflected[:width])

    factor: Array = np.zeros((width, width), order="F")
    starts, waiting = range(0, len(y), size), []
    with _spread_over_cores(len(starts)) as spread:
        # Merged in order, so the result does not depend on the number of cores.
        for start, part in zip(starts, spread(triangle, starts), strict=True):
            progress.report(_GOING_THROUGH, start / len(y))
            waiting.append(part)
            if len(waiting) * width > 256 or start == starts[-1]:
                factor, waiting = absorb(factor, np.vstack(waiting)), []
    return positive(factor) / float(np.sqrt(len(y) if weights is None else weights.sum()))


@contextmanager
def _spread_over_cores(jobs: int) -> Iterator[Callable[..., Iterator[Array]]]:
    """Yield a `map` that uses several cores.

    BLAS's own threads gain little on thin blocks, and would fight with ours.
    """
    if jobs < 8:
        yield map
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    with _ONE_AT_A_TIME, _thread_pools().limit(limits=1, user_api="blas"):
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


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
            factor = _without_column(factor, j)
            del kept[j]
    return positive(factor), kept


def _without_column(factor: Array, j: int) -> Array:
    from scipy.linalg import qr_delete

    return np.asarray(qr_delete(np.eye(len(factor)), factor, j, which="col")[1][:-1])


@cache
def _thread_pools() -> Any:
    from scipy import linalg  # noqa: F401 (so that its own BLAS is among them)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def positive(factor: Array) -> Array:
    signed: Array = np.triu(factor) * np.where(np.diag(factor) < 0, -1.0, 1.0)[:, None]
    return signed
