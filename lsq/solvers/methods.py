"""The methods by name."""

from enum import StrEnum

from lsq.solvers.descent import Descent
from lsq.solvers.exact import Ols
from lsq.solvers.recursive import Recursive
from lsq.solvers.result import Solver
from lsq.solvers.scikit import Scikit

ONLY_SQUARED = (
    "OLS, scikit-learn and recursive least squares solve a formula that exists only for squared loss. "
    "Another loss has to be searched for, step by step, by gradient descent"
)


class Method(StrEnum):
    OLS = "ols"
    GD = "gd"
    SKLEARN = "sklearn"
    RLS = "rls"

    @property
    def label(self) -> str:
        return {"ols": "OLS", "gd": "Gradient descent", "sklearn": "scikit-learn", "rls": "Recursive"}[self.value]

    def solver(self, descent: Descent, recursive: Recursive) -> Solver:
        solvers: dict[str, Solver] = {"ols": Ols(), "gd": descent, "sklearn": Scikit(), "rls": recursive}
        return solvers[self.value]
