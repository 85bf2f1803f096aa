"""A formula made ready to fit: which parameters are free, fixed or bounded."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsq import formula as language
from lsq.base import Array, InputError
from lsq.formula import Formula, FormulaError, Program
from lsq.formula.derivative import degree
from lsq.messages import listing
from lsq.wording import number, quoted

# One array of rows for each of the curve's columns, in their order.
Inputs = Sequence[Array] | Array
Bound = tuple[float | None, float | None]


@dataclass(frozen=True)
class Curve:
    """`theta` holds the free parameters in the order of `names`. A stack of them, (..., k), is evaluated at once."""

    formula: Formula
    fixed: tuple[tuple[str, float], ...] = ()
    bounds: tuple[tuple[str, float, float], ...] = ()

    @classmethod
    def of(
        cls,
        text: str,
        columns: Collection[str],
        feature: str,
        fixed: Mapping[str, float] | None = None,
        bounds: Mapping[str, Bound] | None = None,
    ) -> "Curve":
        formula = language.parse(text, columns, feature)
        if not formula.columns:
            raise FormulaError(f"The formula uses no column. Write x for {quoted(feature)}.", (0, len(text)))
        if not formula.parameters:
            raise FormulaError("The formula has no parameter to fit, such as the a in a*x.", (0, len(text)))
        limits = tuple(
            (name, -math.inf if low is None else float(low), math.inf if high is None else float(high))
            for name, (low, high) in (bounds or {}).items()
        )
        curve = cls(formula, tuple((name, float(value)) for name, value in (fixed or {}).items()), limits)
        curve._check_names([name for name, _, _ in limits], "bound")
        for name, low, high in limits:
            if not low < high:
                raise InputError(f"The lower bound of {quoted(name)} must be below its upper bound.")
        curve._check_values(dict(curve.fixed), "fix")
        if not curve.names:
            raise InputError("Every parameter is fixed, so there is nothing to fit.")
        return curve

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.formula.parameters

    @property
    def columns(self) -> tuple[str, ...]:
        return self.formula.columns

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in self.parameters if name not in dict(self.fixed))

    @cached_property
    def lower(self) -> Array:
        return np.array([self._range(name)[0] for name in self.names])

    @cached_property
    def upper(self) -> Array:
        return np.array([self._range(name)[1] for name in self.names])

    @cached_property
    def linear(self) -> list[int]:
        """The places in theta of parameters that have an exact solution, whatever the others are."""
        chosen: list[str] = []
        for name in self.names:
            if degree(self.formula.tree, [*chosen, name]) == 1:
                chosen.append(name)
        return [self.names.index(name) for name in chosen]

    @cached_property
    def nonlinear(self) -> list[int]:
        return [j for j in range(len(self.names)) if j not in self.linear]

    def predict(self, theta: Array, inputs: Inputs) -> Array:
        """(..., n), with NaN or infinity where the formula is undefined."""
        return self.evaluate(theta, inputs, ())[..., 0, :]

    def jacobian(self, theta: Array, inputs: Inputs) -> Array:
        """(..., n, k)."""
        return self.evaluate(theta, inputs, range(len(self.names)))[..., 1:, :].swapaxes(-1, -2)

    def evaluate(self, theta: Array, inputs: Inputs, by: Iterable[int]) -> Array:
        """(..., 1 + len(by), n): the value, then its derivatives by those places in theta."""
        parts = self.program(by).run(self.scope(theta, inputs))
        stacked = np.empty((*np.shape(theta)[:-1], len(parts), np.shape(inputs[0])[-1]))
        for j, part in enumerate(parts):
            stacked[..., j, :] = part
        return stacked

    def program(self, by: Iterable[int]) -> Program:
        places = tuple(by)
        if places not in self._programs:
            self._programs[places] = Program(self.formula.tree, [self.names[j] for j in places])
        return self._programs[places]

    def scope(self, theta: Array, inputs: Inputs) -> dict[str, Array | float]:
        """Every name's value, shaped to broadcast to (..., n)."""
        theta = np.asarray(theta, dtype=float)
        values: dict[str, Array | float] = {name: theta[..., j, None] for j, name in enumerate(self.names)}
        values.update(self.fixed)
        values.update(zip(self.columns, inputs, strict=True))
        return values

    def values(self, theta: Array) -> dict[str, float]:
        """Every parameter, the fixed ones too, in order of first appearance."""
        known = dict(self.fixed) | dict(zip(self.names, map(float, theta), strict=True))
        return {name: known[name] for name in self.parameters}

    def holding(self, values: Mapping[str, float]) -> "Curve":
        return replace(self, fixed=(*self.fixed, *values.items()))

    def check_start(self, start: Mapping[str, float]) -> None:
        self._check_values(start, "start")
        for name in start:
            if name not in self.names:
                raise InputError(f"{quoted(name)} is fixed, so it takes no start.")

    def latex(self, theta: Array | None = None, digits: int = 5) -> str:
        """The right side; with numbers for the parameters, if `theta` is given."""
        if theta is None:
            return language.latex(self.formula.tree)
        return language.latex(language.with_numbers(self.formula.tree, self.values(theta)), digits)

    def derivative_latex(self, name: str) -> str:
        return language.latex(language.tidied(language.derivative(self.formula.tree, name)))

    def equation(self, theta: Array, digits: int | None = 5) -> str:
        """The right side as plain text, with numbers for the parameters."""
        return language.spell(language.with_numbers(self.formula.tree, self.values(theta)), self.columns, digits)

    @cached_property
    def _programs(self) -> dict[tuple[int, ...], Program]:
        return {}

    def _range(self, name: str) -> tuple[float, float]:
        return next(((low, high) for bounded, low, high in self.bounds if bounded == name), (-math.inf, math.inf))

    def _check_names(self, names: Iterable[str], verb: str) -> None:
        for name in names:
            if name not in self.parameters:
                known = listing(map(quoted, self.parameters))
                raise InputError(f"There is no parameter {quoted(name)} to {verb}. The formula has {known}.")

    def _check_values(self, values: Mapping[str, float], verb: str) -> None:
        self._check_names(values, verb)
        for name, value in values.items():
            low, high = self._range(name)
            if not math.isfinite(value):
                raise InputError(f"Cannot {verb} {quoted(name)} at a value that is not a finite number.")
            if not low <= value <= high:
                raise InputError(f"Cannot {verb} {quoted(name)} at {number(value)}, which is outside its bounds.")
