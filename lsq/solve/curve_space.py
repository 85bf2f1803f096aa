"""The space of a curve. Scaling gives each parameter the unit that moves the best curve by 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from lsq.base import Array, Indices
from lsq.model.curve_model import CurveModel, as_curve, joined
from lsq.model.linear_model import as_linear
from lsq.model.model import Model
from lsq.solve.linear_space import LinearSpace
from lsq.solve.space import Pull, Space

_PROBED_ROWS = 30


def space_for(model: Model, scaled: bool) -> Space:
    return LinearSpace(as_linear(model), scaled) if model.is_linear else CurveSpace(as_curve(model), scaled)


@dataclass(frozen=True, eq=False)
class CurveSpace(Space):
    model: CurveModel

    @cached_property
    def _effects(self) -> Array:
        """The root mean square change in the best curve for a unit change in each parameter."""
        lengths = np.concatenate([best.diagnosis.lengths for best in self.model.best])
        effects: Array = np.where(lengths > 1e-290, lengths / np.sqrt(self.model.total_weight), 1.0)
        return effects

    @cached_property
    def units(self) -> Array:
        return 1 / self._effects if self.scaled else np.ones(self.model.size)

    @cached_property
    def factor(self) -> Array:
        sizes = np.clip(self._effects * self.units, 1e-140, 1e140)
        factor: Array = block_diag(*(best.diagnosis.factor for best in self.model.best)) * sizes
        return factor

    @cached_property
    def least_squares(self) -> Array:
        return self.from_solution(joined(self.model.best))

    @cached_property
    def negligible(self) -> Array:
        return 1e-13 * self.model.magnitude / self._effects

    @cached_property
    def limits(self) -> tuple[Array, Array] | None:
        low, high = self.model.limits
        return (low / self.units, high / self.units) if self.model.curve.bounds else None

    def solution(self, parameters: Array) -> Array:
        with np.errstate(over="ignore"):
            solution = parameters * self.units
        if self.limits is None:
            return solution
        # Rounding must not take a parameter off its bound, to either side.
        return np.select([parameters <= self.limits[0], parameters >= self.limits[1]], self.model.limits, solution)

    def moved(self, moves: Array) -> Array:
        return moves * self.units

    def from_solution(self, solutions: Array) -> Array:
        return solutions / self.units

    def coefficients(self, parameters: Array) -> Array:
        with np.errstate(over="ignore"):
            return parameters * self.units

    def from_coefficients(self, coefficients: Array) -> Array:
        return coefficients / self.units

    def design(self, rows: Indices | slice = slice(None)) -> Array:
        return np.array([x[rows] for x in self.model.inputs]).T

    def predict(self, parameters: Array, design: Array) -> Array:
        return self.model.predict(self.coefficients(parameters), list(design.T))

    def _evaluate(self, parameters: Array, design: Array) -> Array:
        return self.model.evaluate(self.coefficients(parameters), list(design.T))

    def jacobian(self, parameters: Array, design: Array) -> Array:
        return self._evaluate(parameters, design)[..., 1:, :].swapaxes(-1, -2) * self.units

    def pulled(self, parameters: Array, design: Array, pull: Pull) -> Array:
        found = self._evaluate(parameters, design)
        return (found[..., 1:, :] @ pull(found[..., 0, :])[..., None])[..., 0] * self.units

    def newton_move(self, parameters: Array, design: Array, shares: Array, half_gradient: Array) -> Array:
        with np.errstate(all="ignore"):
            slopes = self.jacobian(parameters, design) * np.sqrt(shares / len(shares))[:, None]
            lengths = np.linalg.norm(slopes, axis=-2)
            free = np.isfinite(lengths) & (lengths > 0)
            if self.limits:
                free &= np.where(half_gradient > 0, parameters > self.limits[0], parameters < self.limits[1])
            unit = np.where(free[..., None, :], slopes / lengths[..., None, :], 0)
            hessian = unit.swapaxes(-1, -2) @ unit + 1e-13 * np.eye(self.model.size)
            scaled = np.linalg.solve(hessian, np.where(free, half_gradient / lengths, 0)[..., None])[..., 0]
            return np.where(free, scaled / lengths, half_gradient * 0)

    @cached_property
    def _probe(self) -> tuple[Array, Array]:
        rows = np.argsort(self.model.inputs[0][:10_000])
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, _PROBED_ROWS).astype(int))]
        return self.design(rows), self.model.y[rows]

    def mean_square(self, parameters: Array) -> Array:
        design, y = self._probe
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(np.mean((self.predict(parameters, design) - y) ** 2, axis=-1))
