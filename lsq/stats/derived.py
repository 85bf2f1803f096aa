"""Values computed from the coefficients, with errors propagated to first order."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lsq.base import Array, InputError
from lsq.formula import Derived, derive
from lsq.model.formulas import pointing_at
from lsq.model.parameters import named_numbers
from lsq.model.problem import Group, Problem
from lsq.solvers.result import Fit
from lsq.stats.inference import Inference


@dataclass(frozen=True)
class Value:
    name: str
    value: float
    std_error: float


def places_by_name(problem: Problem, group: Group) -> dict[str, int]:
    """What a formula may call each of the group's coefficients. A curve's fixed parameters come after them."""
    if not problem.is_linear:
        return {name: j for j, name in enumerate([*group.names, *constants(problem)])}
    first = int(problem.model.intercept)
    every = group.names if problem.model.by else problem.all_names
    places = {f"b{every.index(name) + 1 - first}": j for j, name in enumerate(group.names)}
    numeric = [feature for feature in problem.features if not feature.is_category]
    if len(numeric) == 1 and problem.model.degree == 1 and numeric[0].name in group.names:
        places = {"slope": group.names.index(numeric[0].name)} | places
    return ({"intercept": 0} if first else {}) | places


def constants(problem: Problem) -> dict[str, float]:
    return named_numbers(problem.model.fix)


def groups_or_whole(problem: Problem) -> list[Group]:
    return problem.groups() or [Group("", len(problem.y), problem.names, np.eye(problem.size), [])]


def derivations(problem: Problem, group: Group, estimates: Array, texts: tuple[str, ...]) -> list[Derived]:
    own = np.append(group.combination @ estimates, list(constants(problem).values()))
    found: list[Derived] = []
    for text in texts:
        with pointing_at(text):
            found.append(derive(text, places_by_name(problem, group), own, found))
    return found


def usable_formulas(fit: Fit, texts: tuple[str, ...]) -> tuple[str, ...]:
    """Those whose names are in this model."""
    usable: tuple[str, ...] = ()
    for text in texts:
        with suppress(InputError):
            derivations(fit.problem, groups_or_whole(fit.problem)[0], fit.estimates, (*usable, text))
            usable += (text,)
    return usable


def derived_values(inference: Inference) -> list[Value]:
    """With groups, one of each for every level."""
    values = []
    for group in groups_or_whole(inference.problem) if inference.asked.derive else ():
        for one in derivations(inference.problem, group, inference.fit.estimates, inference.asked.derive):
            with np.errstate(all="ignore"):
                [error] = inference.error_of_coefficients(one.gradient[None, : len(group.names)] @ group.combination)
            name = f"{one.name}[{group.level}]" if group.level else one.name
            values.append(Value(name, one.value, float(error) if np.isfinite(one.value) else np.nan))
    return values
