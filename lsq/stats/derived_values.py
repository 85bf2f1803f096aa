"""Values computed from the coefficients, with errors propagated to first order."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lsq.base import Array, InputError
from lsq.formula import Derived, derive
from lsq.model.model import Group, Model
from lsq.model.parameters import named_numbers
from lsq.model.table_formulas import pointing_at
from lsq.solve.fit import Fit
from lsq.stats.inference import Inference


@dataclass(frozen=True)
class Value:
    name: str
    value: float
    std_error: float


def places_by_name(model: Model, group: Group) -> dict[str, int]:
    """What a formula may call each of the group's coefficients. A curve's fixed parameters come after them."""
    if not model.is_linear:
        return {name: j for j, name in enumerate([*group.names, *constants(model)])}
    first = int(model.spec.intercept)
    every = group.names if model.spec.by else model.all_names
    places = {f"b{every.index(name) + 1 - first}": j for j, name in enumerate(group.names)}
    numeric = [feature for feature in model.features if not feature.is_category]
    if len(numeric) == 1 and model.spec.degree == 1 and numeric[0].name in group.names:
        places = {"slope": group.names.index(numeric[0].name)} | places
    return ({"intercept": 0} if first else {}) | places


def constants(model: Model) -> dict[str, float]:
    return named_numbers(model.spec.fix)


def groups_or_whole(model: Model) -> list[Group]:
    return model.groups() or [Group("", len(model.y), model.names, np.eye(model.size), [])]


def derivations(model: Model, group: Group, estimates: Array, texts: tuple[str, ...]) -> list[Derived]:
    own = np.append(group.combination @ estimates, list(constants(model).values()))
    found: list[Derived] = []
    for text in texts:
        with pointing_at(text):
            found.append(derive(text, places_by_name(model, group), own, found))
    return found


def check_formulas(fit: Fit, texts: tuple[str, ...]) -> None:
    if texts:
        derivations(fit.model, groups_or_whole(fit.model)[0], fit.estimates, texts)


def usable_formulas(fit: Fit, texts: tuple[str, ...]) -> tuple[str, ...]:
    """Those whose names are in this model."""
    usable: tuple[str, ...] = ()
    for text in texts:
        with suppress(InputError):
            derivations(fit.model, groups_or_whole(fit.model)[0], fit.estimates, (*usable, text))
            usable += (text,)
    return usable


def derived_values(inference: Inference) -> list[Value]:
    """With groups, one of each for every level."""
    values = []
    for group in groups_or_whole(inference.model) if inference.asked.derive else ():
        for one in derivations(inference.model, group, inference.fit.estimates, inference.asked.derive):
            with np.errstate(all="ignore"):
                [error] = inference.error_of_coefficients(one.gradient[None, : len(group.names)] @ group.combination)
            name = f"{one.name}[{group.level}]" if group.level else one.name
            values.append(Value(name, one.value, float(error) if np.isfinite(one.value) else np.nan))
    return values
