"""What every solver returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from lsq.base import Array, Indices
from lsq.model.problem import Problem
from lsq.wording import equation


class Status(StrEnum):
    OK = "ok"
    NOT_CONVERGED = "not_converged"
    DIVERGED = "diverged"


@dataclass(frozen=True)
class Fix:
    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the descent's settings


@dataclass(frozen=True)
class Verdict:
    status: Status
    headline: str
    detail: str = ""
    fix: Fix | None = None

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


@dataclass(frozen=True, eq=False)
class Trace:
    """A bounded record of a run, always with its first and last step, in the coordinates it ran in."""

    steps: Indices
    parameters: Array
    losses: Array


class Solver(Protocol):
    def solve(self, problem: Problem) -> "Fit": ...


def finite(value: Any) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    problem: Problem
    solver: Solver
    verdict: Verdict
    solution: Array  # over the basis's columns
    estimates: Array  # in the file's units, without the redundant terms
    trace: Trace | None = None
    caveat: str = ""  # why this is not the least-squares solution, when it is not

    def __repr__(self) -> str:
        return f"<Fit {self.status.value}: {self.equation}>"

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def rows_used(self) -> int:
        return len(self.problem.y)

    @property
    def terms(self) -> list[str]:
        return [term.name for term in self.problem.all_terms]

    @property
    def coefficients(self) -> list[float | None]:
        return self.per_term(self.estimates)

    @property
    def mse(self) -> float | None:
        return finite(self.problem.mean_square(self.solution, weighted=False))

    @property
    def r_squared(self) -> float | None:
        return finite(self.problem.r_squared(self.solution))

    @property
    def equation(self) -> str:
        basis = self.problem.basis
        terms = [term.name if term.power else "" for term in basis.terms]
        return equation(basis.target.name, terms, self.estimates.tolist())

    @property
    def notes(self) -> list[str]:
        notes = [str(self.verdict)] if self.trace or self.status is not Status.OK else []
        if not self.problem.variation:
            notes.append("The target is constant, so R² is undefined.")
        elif not self.problem.basis.intercept:
            notes.append("Without an intercept, R² is uncentred: it compares the fit with zero, not the mean.")
        return [*notes, *self.problem.warnings, *self.problem.notes]

    def per_term(self, values: Array) -> list[float | None]:
        """Lined up with `terms`: None for a redundant term or an undefined value."""
        known = dict(zip(self.problem.basis.terms, map(finite, values), strict=True))
        return [known.get(term) for term in self.problem.all_terms]
