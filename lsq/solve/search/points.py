"""The rows that a curve is fitted to, and smaller samples that stand for them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq import progress
from lsq.base import Array, Indices, InputError
from lsq.model.curve import Inputs

BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Points:
    inputs: tuple[Array, ...]
    y: Array
    # The square roots of the weights, which multiply the residuals.
    roots: Array | None = None

    @classmethod
    def of(cls, inputs: Inputs, y: Array, weights: Array | None = None) -> "Points":
        """`inputs` follow the curve's columns. Rows of zero weight are left out."""
        columns, y = tuple(np.asarray(column, dtype=float) for column in inputs), np.asarray(y, dtype=float)
        if any(column.shape != y.shape for column in columns):
            raise ValueError("Each input needs one value for each y.")
        if not all(np.isfinite(column).all() for column in (*columns, y)):
            raise InputError("A curve can only be fitted to finite numbers.")
        if weights is None:
            return cls(columns, y)
        weights = np.asarray(weights, dtype=float)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("Weights must be finite and not negative.")
        points = cls(columns, y, np.sqrt(weights))
        return points if weights.all() else points.take(np.flatnonzero(weights))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: slice | Indices) -> "Points":
        roots = None if self.roots is None else self.roots[rows]
        return Points(tuple(column[rows] for column in self.inputs), self.y[rows], roots)

    def blocks(self) -> Iterator["Points"]:
        """Small enough for the formula's intermediate arrays to stay in the processor's cache."""
        for start in range(0, len(self), BLOCK_ROWS):
            if start and start % (16 * BLOCK_ROWS) == 0:
                progress.report("Reading the rows for one step", start / len(self))
            yield self.take(slice(start, start + BLOCK_ROWS))

    def weighted(self, values: Array) -> Array:
        return values if self.roots is None else values * self.roots

    @cached_property
    def size(self) -> float:
        """The length of the weighted y."""
        with np.errstate(all="ignore"):
            return float(np.linalg.norm(self.weighted(self.y)))

    @cached_property
    def spread(self) -> float:
        """The length of the weighted y about its mean."""
        mean = np.average(self.y, weights=None if self.roots is None else self.roots**2)
        return math.hypot(*(np.linalg.norm(block.weighted(block.y - mean)) for block in self.blocks()))

    @cached_property
    def interest(self) -> Array:
        """Cumulative chances of each row: half are even, and half go to rows that stand out, as on a narrow peak."""
        chances = self.weighted(self.y - np.median(self.y[:: len(self) // 1_000 + 1]))
        np.square(chances, out=chances)
        chances += chances.mean() or 1.0
        np.cumsum(chances, out=chances)
        chances /= chances[-1]
        return chances

    def sample(self, rows: int, rng: np.random.Generator) -> "Points":
        """At most that many rows, weighted so that their sum of squares estimates the whole one."""
        if len(self) <= rows:
            return self
        # One from each stretch, at random within it: an even stride would alias frequencies.
        drawn = np.searchsorted(self.interest, (np.arange(rows) + rng.random(rows)) / rows)
        chosen, times = np.unique(drawn, return_counts=True)
        chances = self.interest[chosen] - np.where(chosen > 0, self.interest[chosen - 1], 0.0)
        taken = self.take(chosen)
        return Points(taken.inputs, taken.y, taken.weighted(np.sqrt(times / (rows * chances))))
