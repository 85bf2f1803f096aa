"""The methods by name."""

from dataclasses import dataclass

from lsq.settings import Settings, setting
from lsq.solvers.descent import Descent
from lsq.solvers.exact import Ols
from lsq.solvers.recursive import Recursive
from lsq.solvers.result import Solver
from lsq.solvers.scikit import Scikit

ONLY_SQUARED = (
    "OLS, scikit-learn and recursive least squares solve a formula that exists only for squared loss. "
    "Another loss has to be searched for, step by step, by gradient descent"
)

METHODS: dict[str, type[Solver]] = {
    "ols": Ols,
    "gd": Descent,
    "sklearn": Scikit,
    "rls": Recursive,
}


@dataclass(frozen=True)
class Solving(Settings):
    title = "method"

    method: str = setting("ols", "Method", "default: ols", choices=METHODS)

    def __post_init__(self) -> None:
        self.check_choices()


def solver_for(method: str, *configured: Solver) -> Solver:
    """The one among `configured` that is this method's; a method without settings needs none."""
    kind = METHODS[method]
    return next((solver for solver in configured if isinstance(solver, kind)), None) or kind()
