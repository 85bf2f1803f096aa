"""Each level's own coefficients, and whether the levels differ. The scatter is pooled over all of them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from lsq.base import Array
from lsq.model.build import build_problem
from lsq.model.problem import Group
from lsq.model.spec import Model
from lsq.solvers.result import Fit
from lsq.stats.inference import Inference
from lsq.stats.influence import scatter, spare_rows
from lsq.wording import number


@dataclass(frozen=True, eq=False)
class GroupFit:
    group: Group
    estimates: Array
    std_errors: Array


@dataclass(frozen=True)
class Comparison:
    """An F test of the separate fits against a simpler model."""

    f: float
    freedom: tuple[int, int]
    p: float


def group_fits(inference: Inference) -> list[GroupFit]:
    return [
        GroupFit(group, group.combination @ inference.fit.estimates, inference.error_of_coefficients(group.combination))
        for group in inference.problem.groups()
    ]


def comparisons(fit: Fit) -> dict[str, Comparison]:
    """Against one fit for all levels ("fits") and, for lines, parallel ones ("slopes"). Only for least squares."""
    problem, model = fit.problem, fit.problem.model
    if not (model.by and len(problem.groups()) > 1 and fit.loss.quadratic and scatter(fit) > 0):
        return {}
    table, by = problem.rows.table, problem.features[-1].column
    table = replace(table, columns=tuple(by if column.name == by.name else column for column in table.columns))
    table = table.taking(np.arange(len(table))[problem.rows.kept])
    pooled = replace(model, by=None, holdout=0.0, where="", excluded=frozenset())
    simpler: dict[str, Model] = {"fits": pooled}
    if problem.is_linear and model.intercept:
        simpler["slopes"] = replace(pooled, features=(*model.features, by.name))

    def compare(other: Model) -> Comparison:
        near, spare = build_problem(table, other).linearised(None), spare_rows(fit)
        extra = fit.linearised.rank - near.rank
        f = max(near.least_error / fit.linearised.least_error - 1, 0) * spare / extra if extra > 0 else np.nan
        return Comparison(float(f), (extra, spare), float(special.fdtrc(extra, spare, f)))

    return fit.once("comparisons", lambda: {name: compare(other) for name, other in simpler.items()})


def comparison_sentence(name: str, test: Comparison, level: float) -> str:
    claim = f"The {name} differ" if test.p < 1 - level else f"The data do not show that the {name} differ"
    chance = "p < 0.0001" if test.p < 1e-4 else f"p = {number(test.p, 2)}"
    return (
        f"{claim}: F = {number(test.f, 4)} on {test.freedom[0]} and {test.freedom[1]:,} degrees of freedom, {chance}."
    )
