"""Each loss beside its derivative. Huber and Tukey are scaled to equal r² near zero."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lsq.base import Array


class LossName(StrEnum):
    SQUARED = "squared"
    ABSOLUTE = "absolute"
    HUBER = "huber"
    TUKEY = "tukey"

    @property
    def label(self) -> str:
        return self.value.capitalize() if self in (LossName.HUBER, LossName.TUKEY) else self.value


class Cost(StrEnum):
    MSE = "mse"
    HALF_MSE = "half-mse"

    @property
    def multiplier(self) -> float:
        return 1.0 if self is Cost.MSE else 0.5


@dataclass(frozen=True)
class Squared:
    def value(self, r: Array) -> Array:
        return r * r

    def slope(self, r: Array) -> Array:
        return 2 * r


@dataclass(frozen=True)
class Absolute:
    def value(self, r: Array) -> Array:
        return np.abs(r)

    def slope(self, r: Array) -> Array:
        return np.sign(r)


@dataclass(frozen=True)
class Huber:
    threshold: float

    def value(self, r: Array) -> Array:
        clipped = np.clip(r, -self.threshold, self.threshold)
        return clipped * (2 * r - clipped)

    def slope(self, r: Array) -> Array:
        return 2 * np.clip(r, -self.threshold, self.threshold)


@dataclass(frozen=True)
class Tukey:
    threshold: float

    def value(self, r: Array) -> Array:
        # c²/3 · (1 − (1 − u)³), multiplied out so that it does not cancel near zero
        u: Array = np.minimum((r / self.threshold) ** 2, 1)
        return self.threshold**2 * u * (1 - u * (1 - u / 3))

    def slope(self, r: Array) -> Array:
        u: Array = np.minimum((r / self.threshold) ** 2, 1)
        return 2 * r * (1 - u) ** 2


Loss = Squared | Absolute | Huber | Tukey

# In units of the residuals' spread; each keeps 95% of the efficiency of OLS under normal errors.
HUBER_THRESHOLD = 1.345
TUKEY_THRESHOLD = 4.685
