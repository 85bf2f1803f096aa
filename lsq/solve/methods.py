"""The methods by name."""

from collections.abc import Callable
from dataclasses import dataclass

from lsq.messages import say
from lsq.settings import Settings, setting
from lsq.solve.curve_solvers import Marquardt, ScipyCurve
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.direct.ols import Ols
from lsq.solve.direct.recursive import Recursive
from lsq.solve.direct.scikit import Scikit
from lsq.solve.fit import Solver

ONLY_SQUARED = say(
    "Every method but gradient descent is built on squared loss. "
    "Another loss has to be searched for, step by step, by gradient descent."
)

METHODS: dict[str, Callable[[Descent, Recursive], Solver]] = {
    "ols": lambda descent, recursive: Ols(),
    "gd": lambda descent, recursive: descent,
    "sklearn": lambda descent, recursive: Scikit(),
    "rls": lambda descent, recursive: recursive,
    "lm": lambda descent, recursive: Marquardt(descent.start),
    "scipy": lambda descent, recursive: ScipyCurve(descent.start),
}
# Counterparts stand at the same place.
FOR_LINES, FOR_CURVES = ("ols", "gd", "sklearn", "rls"), ("lm", "gd", "scipy")


@dataclass(frozen=True)
class Solving(Settings):
    title = "method"

    method: str = setting("ols", "Method", "default: ols, or lm for a curve", choices=METHODS)

    def __post_init__(self) -> None:
        self.check_choices()


def suited_method(method: str, is_curve: bool) -> str:
    """The method itself, or else its counterpart for the other kind of model."""
    own, other = (FOR_CURVES, FOR_LINES) if is_curve else (FOR_LINES, FOR_CURVES)
    return method if method in own else dict(zip(other, own, strict=False)).get(method, own[0])
