"""The triangular factor of [design, target] is all that squared loss needs to know of the rows."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lsq.base import Array
from lsq.model.basis import Basis
from lsq.model.blocks import block_rows, map_blocks

EPSILON = float(np.finfo(float).eps)

_WORST_CONDITION = 1e3  # of the columns' products, so Cholesky's method costs three of the sixteen digits at most
_FEW_COLUMNS = 4  # BLAS multiplies these quicker a pair at a time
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


def absorb(factor: Array, block: Array) -> Array:
    """Return the factor once these rows are added, by Householder reflections. It may overwrite `block`."""
    width = factor.shape[1]
    if width <= _SMALL and len(block) <= 2048:
        return np.asarray(np.linalg.qr(np.vstack([factor, block]), mode="r"))
    from scipy.linalg import lapack

    return np.asarray(lapack.dtpqrt(0, min(width, max(4, width // 16)), factor, block, overwrite_b=True)[0])


def augmented(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None, rows: slice) -> Array:
    block = np.empty((len(y[rows]), len(basis.terms) + 1), order="F")
    basis.design([x[rows] for x in inputs], out=block)
    np.subtract(y[rows], basis.target.centre, out=block[:, -1])
    if weights is not None:
        block *= np.sqrt(weights[rows])[:, None]
    return block


def factorise(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None) -> Array:
    """Return the factor, with which |factor @ [solution, -1]|² is the weighted mean squared error."""
    block_of, rows, width = partial(augmented, basis, inputs, y, weights), len(y), len(basis.terms) + 1
    if rows <= block_rows(width):
        triangle = np.asarray(np.linalg.qr(block_of(slice(None)), mode="r"))
        factor = np.pad(triangle, ((0, width - len(triangle)), (0, 0)))
    elif (quick := _by_cholesky(block_of, rows, width)) is not None:
        factor = quick
    else:
        factor = _by_reflections(block_of, rows, width)
    return positive(factor) / float(np.sqrt(rows if weights is None else weights.sum()))


def _by_reflections(block_of: Callable[[slice], Array], rows: int, width: int) -> Array:
    """Return the factor of many rows by Householder's QR, which is right however alike the columns are."""
    from scipy.linalg import lapack  # unlike NumPy's, this works in place

    def triangle(block: slice) -> Array:
        reflected: Array = lapack.dgeqrf(block_of(block), lwork=32 * width, overwrite_a=True)[0]
        return np.triu(reflected[:width])

    factor: Array = np.zeros((width, width), order="F")
    waiting = []
    for part in map_blocks(triangle, rows, width):
        waiting.append(part)
        if len(waiting) * width > 256:
            factor, waiting = absorb(factor, np.vstack(waiting)), []
    return absorb(factor, np.vstack(waiting)) if waiting else factor


def _by_cholesky(block_of: Callable[[slice], Array], rows: int, width: int) -> Array | None:
    """Return the factor from the columns' products, in a third of QR's time, or None if the columns are too alike.

    A target that is fitted well is itself much like the other columns. So what a rough fit to a sample leaves of it
    stands in for it, and the rough fit is added back at the end.
    """
    sample = _products(block_of(slice(None, None, max(rows // (256 + 16 * width), 1))))
    if not _is_well_conditioned(sample[:-1, :-1]):
        return None
    rough = np.linalg.solve(sample[:-1, :-1], sample[:-1, -1])

    def products(rows: slice) -> Array:
        block = block_of(rows)
        block[:, -1] -= block[:, :-1] @ rough
        return _products(block)

    total = sum(map_blocks(products, rows, width), np.zeros((width, width)))
    if not _is_well_conditioned(total):
        return None
    factor = np.linalg.cholesky(total, upper=True)
    factor[:, -1] += factor[:, :-1] @ rough
    return factor


def _products(block: Array) -> Array:
    """Return blockᵀ block. Unlike the operator, `dot` lets other threads run while it makes so small a matrix."""
    with np.errstate(over="ignore", invalid="ignore"):
        if (width := block.shape[1]) > _FEW_COLUMNS:
            return np.asarray(np.dot(block.T, block))
        products = np.empty((width, width))
        for j in range(width):
            products[j, j:] = products[j:, j] = np.vecdot(block.T[j:], block.T[j])
        return products


def _is_well_conditioned(products: Array) -> bool:
    lengths = np.sqrt(np.diag(products))
    if not np.all((lengths > 1e-140) & (lengths < 1e140)):  # or else squares have left the range of floats
        return False
    eigenvalues = np.linalg.eigvalsh(products / np.outer(lengths, lengths))
    return bool(eigenvalues[-1] < _WORST_CONDITION * eigenvalues[0])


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


def positive(factor: Array) -> Array:
    signed: Array = np.triu(factor) * np.where(np.diag(factor) < 0, -1.0, 1.0)[:, None]
    return signed
