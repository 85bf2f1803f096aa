"""The terms of a model, and the well-conditioned columns that stand in for them.

Raw powers of a column such as the year are nearly parallel. Everything is therefore solved in
powers of t = (x - centre) / scale, and expanded into the file's units at the very end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import comb

import numpy as np

from lsq.base import Array
from lsq.data.table import MICROSECONDS_PER_DAY, Column, Kind

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, eq=False)
class Variable:
    """A column as the model sees it: dates as days, and its logarithm if asked."""

    column: Column
    log: bool = False
    origin: float = 0.0  # the earliest date
    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        return f"ln({self.column.name})" if self.log else self.column.name

    @property
    def label(self) -> str:
        if self.column.kind is Kind.DATE:
            return f"{self.name} (days)"
        return self.name if self.log else self.column.label

    def encode(self, values: Array) -> Array:
        if self.column.kind is Kind.DATE:
            return (values - self.origin) / MICROSECONDS_PER_DAY
        return np.log(values) if self.log else values

    def decode(self, x: Array) -> Array:
        if self.column.kind is Kind.DATE:
            return x * MICROSECONDS_PER_DAY + self.origin
        with np.errstate(over="ignore"):
            return np.exp(x) if self.log else x


@dataclass(frozen=True)
class Term:
    name: str
    feature: int | None = None  # None for the intercept
    power: int = 1
    level: int | None = None


INTERCEPT = Term("intercept", power=0)


def power_name(name: str, power: int) -> str:
    return name if power == 1 else name + str(power).translate(_SUPERSCRIPTS)


@dataclass(frozen=True, eq=False)
class Basis:
    """Power k stands as (x - centre) t^(k-1) or, so as to be zero at zero without an intercept, x t^(k-1)."""

    target: Variable
    features: tuple[Variable, ...]
    terms: tuple[Term, ...]

    @property
    def intercept(self) -> bool:
        return INTERCEPT in self.terms[:1]

    @property
    def line_feature(self) -> Variable | None:
        """The feature, if the model is a straight line in just one."""
        levels = [term.level for term in self.terms if term.feature is not None]
        return self.features[0] if len(self.features) == 1 and levels == [None] else None

    @property
    def offset(self) -> Array:
        """The target is centred too. Adding this to a solution gives it back its level."""
        offset = np.zeros(len(self.terms))
        offset[0] = self.target.centre
        return offset

    def design(self, inputs: Sequence[Array], out: Array | None = None) -> Array:
        if out is None:
            out = np.empty((len(inputs[0]), len(self.terms)), order="F")
        for j, term in enumerate(self.terms):
            if term.feature is None:
                out[:, j] = 1
                continue
            x, feature = inputs[term.feature], self.features[term.feature]
            if term.level is not None:
                out[:, j] = x == term.level
            elif term.power == 1:
                np.subtract(x, feature.centre if self.intercept else 0, out=out[:, j])
            else:
                t = (x - feature.centre) / feature.scale
                previous = self.terms[j - 1]
                if j and (previous.feature, previous.power) == (term.feature, term.power - 1):
                    np.multiply(out[:, j - 1], t, out=out[:, j])
                else:
                    out[:, j] = (x - (feature.centre if self.intercept else 0)) * t ** (term.power - 1)
        return out

    def predict(self, solution: Array, inputs: Sequence[Array]) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.design(inputs) @ solution + self.target.centre

    def jacobian(self, solution: Array, inputs: Sequence[Array]) -> Array:
        """How the predictions change with the solution. For a linear model that is the design, at any solution."""
        return self.design(inputs)

    @cached_property
    def exact_expansion(self) -> dict[tuple[int, int], Fraction]:
        """Entry (i, j): how much of the file's term i there is in column j of the design."""
        position = {(term.feature, term.power): i for i, term in enumerate(self.terms)}
        entries = {}
        for j, term in enumerate(self.terms):
            if term.feature is None or term.level is not None:
                entries[j, j] = Fraction(1)
                continue
            feature = self.features[term.feature]
            factors = term.power if self.intercept else term.power - 1
            for k in range(factors + 1):
                weight = comb(factors, k) * Fraction(-feature.centre) ** (factors - k)
                power = k + term.power - factors
                if weight:
                    i = position[term.feature, power] if power else 0
                    entries[i, j] = weight / Fraction(feature.scale) ** (term.power - 1)
        return entries

    @cached_property
    def expansion(self) -> Array:
        """Upper triangular: the coefficients in the file's units are expansion @ solution + offset."""
        matrix = np.zeros((len(self.terms),) * 2)
        for place, weight in self.exact_expansion.items():
            matrix[place] = float(weight)
        return matrix

    def coefficients(self, solutions: Array) -> Array:
        return solutions @ self.expansion.T + self.offset
