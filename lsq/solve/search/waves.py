"""Sines and cosines in a formula: which frequencies the rows can show, and which they suggest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsq.base import Array
from lsq.formula import Program, derivative
from lsq.formula.derivative import degree
from lsq.formula.tree import Call, Node, columns_in, parameters_in, walk
from lsq.model.curve import Curve
from lsq.solve.search.points import Points

_PEAKS = 12
_MOST_BINS = 2**22


def angles(curve: Curve) -> list[Node]:
    calls = [node for node in walk(curve.formula.tree) if isinstance(node, Call)]
    return list(dict.fromkeys(node.arguments[0] for node in calls if node.function in ("sin", "cos")))


@dataclass(frozen=True, eq=False)
class Wave:
    """An angle that grows steadily with one column, at a rate that free parameters set."""

    curve: Curve
    points: Points
    column: int
    rate: Program
    # The places in theta of those parameters.
    places: list[int]

    def rates(self, thetas: Array) -> Array:
        """In radians for each unit of the column."""
        values = self.curve.scope(thetas, [column[:1] for column in self.points.inputs])
        return np.abs(self.rate.run(values)[0][:, 0])

    @cached_property
    def fastest(self) -> float:
        """Nyquist's rate, at the usual gap between rows. On even gaps, anything faster is an alias."""
        gaps = np.diff(np.unique(self.points.inputs[self.column]))
        gaps = gaps[gaps > 1e-9 * gaps.max(initial=0.0)]
        return float(np.pi / np.median(gaps)) if len(gaps) else np.inf

    @cached_property
    def suggested(self) -> Array:
        """The rates at the highest peaks of the periodogram of all the rows, highest first."""
        x, y = self.points.inputs[self.column], self.points.y
        if np.isinf(self.fastest):
            return np.ones(1)
        along = (x - x.min()) / np.ptp(x)
        centred = along - along.mean()
        detrended = y - y.mean() - centred * (centred @ y) / (centred @ centred)
        bins = int(min(4 * float(np.ptp(x)) * self.fastest / np.pi, _MOST_BINS // 4 - 1))
        totals = np.bincount(np.rint(along * bins).astype(int), detrended)
        # Padding samples each peak several times across its width.
        padded = 1 << (4 * len(totals) - 1).bit_length()
        power = np.abs(np.fft.rfft(totals, padded))
        rates = 2 * np.pi * np.arange(len(power)) * bins / (padded * np.ptp(x))
        peaks = 1 + np.flatnonzero(
            (power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]) & (rates[1:-1] < self.fastest)
        )
        return rates[peaks[np.argsort(-power[peaks])[:_PEAKS]]] if len(peaks) else np.array([self.fastest / 2])

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Mostly near the periodogram's peaks; otherwise anything from a tenth of a turn in all up to the fastest."""
        if np.isinf(self.fastest):
            return np.ones(count)
        slowest = 2 * np.pi / np.ptp(self.points.inputs[self.column])
        peak = self.suggested[(len(self.suggested) * rng.random(count) ** 2).astype(int)]
        near = np.abs(peak + 0.15 * slowest * rng.standard_normal(count))
        anywhere = np.exp(rng.uniform(np.log(slowest / 10), np.log(self.fastest), count))
        return np.where(rng.random(count) < 0.6, near, anywhere)


def waves(curve: Curve, points: Points) -> list[Wave]:
    found = []
    for angle in angles(curve):
        for column in columns_in(angle):
            rate = derivative(angle, column)
            places = [curve.names.index(name) for name in parameters_in(rate) if name in curve.names]
            if places and degree(angle, [column]) == 1 and not columns_in(rate):
                found.append(Wave(curve, points, curve.columns.index(column), Program(rate), places))
    return found
