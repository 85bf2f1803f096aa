"""What every solver returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from lsq.base import Array, Indices, Remembering
from lsq.model.equation import filled
from lsq.model.model import Linearised, Model
from lsq.solve.losses import Loss, Squared

if TYPE_CHECKING:
    from lsq.solve.descent.plan import Plan


class Status(StrEnum):
    OK = "ok"
    NOT_CONVERGED = "not_converged"
    DIVERGED = "diverged"


class Outcome(Enum):
    MINIMUM = auto()
    LOOSE = auto()  # a minimum, but a parameter is on a bound or is not pinned down
    LOCAL_MINIMUM = auto()
    NEAR = auto()  # as near as the noise of its batches allows
    PLATEAU = auto()
    SHORT = auto()
    DIVERGED = auto()
    PREVIEW = auto()  # not the whole run, so not judged


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    headline: str
    detail: str = ""

    @property
    def status(self) -> Status:
        if self.outcome in (Outcome.MINIMUM, Outcome.LOOSE, Outcome.LOCAL_MINIMUM):
            return Status.OK
        return Status.DIVERGED if self.outcome is Outcome.DIVERGED else Status.NOT_CONVERGED

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


@dataclass(frozen=True, eq=False)
class Trace:
    """A bounded record of a run, always with its first and last step, in the coordinates it ran in."""

    steps: Indices
    parameters: Array
    losses: Array


class Pace(StrEnum):
    """What a solver's trace counts."""

    DIRECT = "direct"  # it has none
    DESCENT = "descent"  # steps
    RECURSIVE = "recursive"  # rows


class Solver(ABC):
    """A frozen dataclass of the method's settings."""

    label: ClassVar[str]
    pace: ClassVar[Pace]

    @property
    def standardises(self) -> bool:
        return True

    @abstractmethod
    def solve(self, model: Model) -> "Fit": ...

    @abstractmethod
    def script(self, fit: "Fit") -> list[str]:
        """Python that finds `theta`. export/script.py says what it can use."""


def finite(value: Any) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Remembering):
    model: Model
    solver: Solver  # as it was asked for
    verdict: Verdict
    solution: Array  # over the basis's columns
    estimates: Array  # in the file's units, without the redundant terms
    trace: Trace | None = None
    plan: "Plan | None" = None
    rate: float | None = None  # that a descent ran at
    why_no_errors: str = ""  # if no standard error or interval is valid for this run

    def __post_init__(self) -> None:
        if self.model.spec.ridge and not self.why_no_errors:
            object.__setattr__(self, "why_no_errors", "ridge pulls the coefficients towards zero on purpose")

    def __repr__(self) -> str:
        return f"<Fit {self.status.value}: {self.equation}>"

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def descent(self) -> tuple["Plan", Trace]:
        """For a fit that is known to be a descent."""
        assert self.plan and self.trace
        return self.plan, self.trace

    @property
    def loss(self) -> Loss:
        return self.plan.cost.loss if self.plan else Squared()

    def predict(self, inputs: Sequence[Array]) -> Array:
        """At encoded features, on the scale that the model was fitted on."""
        return self.model.predict(self.solution, inputs)

    @cached_property
    def linearised(self) -> Linearised:
        return self.model.linearised(None if self.why_no_errors else self.solution)

    @cached_property
    def residuals(self) -> Array:
        """Observed minus fitted."""
        return self.model.residuals(self.solution)

    @property
    def rows_used(self) -> int:
        return len(self.model.y)

    @property
    def terms(self) -> list[str]:
        return self.model.all_names

    @property
    def coefficients(self) -> list[float | None]:
        return [self.model.fixed.get(place, value) for place, value in enumerate(self.per_term(self.estimates))]

    @property
    def mse(self) -> float | None:
        return finite(self.model.mean_square(self.solution, weighted=False))

    @property
    def r_squared(self) -> float | None:
        return finite(self.model.r_squared(self.solution))

    @property
    def equation(self) -> str:
        return filled(self.model.template(most=16), self.estimates.tolist())

    @property
    def notes(self) -> list[str]:
        notes = [str(self.verdict)] if self.trace or self.verdict.outcome is not Outcome.MINIMUM else []
        if not self.model.variation:
            notes.append("The target is constant, so R² is undefined.")
        elif not self.model.spec.intercept:
            notes.append("Without an intercept, R² is uncentred: it compares the fit with zero, not the mean.")
        return [*notes, *self.model.warnings, *self.model.notes]

    def per_term(self, values: Array) -> list[float | None]:
        """Lined up with `terms`: None for a redundant term or an undefined value."""
        known = dict(zip(self.model.places, map(finite, values), strict=True))
        return [known.get(place) for place in range(len(self.terms))]
