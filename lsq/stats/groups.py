"""Each level's own coefficients, and whether the levels differ. The scatter is pooled over all of them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from lsq.base import Array
from lsq.model.build import build_model
from lsq.model.linear_model import as_linear
from lsq.model.model import Group, Model
from lsq.solve.fit import Fit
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
        for group in inference.model.groups()
    ]


def comparisons(fit: Fit) -> dict[str, Comparison]:
    """Against one fit for all levels ("fits") and, for lines, parallel ones ("slopes"). Only for least squares."""
    model, spec = fit.model, fit.model.spec
    if not (spec.by and len(model.groups()) > 1 and fit.loss.quadratic and scatter(fit) > 0):
        return {}

    def compare(least_error: float, rank: int) -> Comparison:
        extra, spare = fit.linearised.rank - rank, spare_rows(fit)
        f = max(least_error / fit.linearised.least_error - 1, 0) * spare / extra if extra > 0 else np.nan
        return Comparison(float(f), (extra, spare), float(special.fdtrc(extra, spare, f)))

    simpler = {"fits": _pooled} | ({"slopes": _parallel} if model.is_linear and spec.intercept else {})
    return fit.once("comparisons", lambda: {name: compare(*other(model)) for name, other in simpler.items()})


def _pooled(model: Model) -> tuple[float, int]:
    """The least error and the rank of one fit for all levels."""
    table = model.rows.table
    table = table.taking(np.arange(len(table))[model.rows.kept])
    spec = replace(model.spec, by=None, holdout=0.0, where="", excluded=frozenset())
    near = build_model(table, spec).linearised(None)
    return near.least_error, near.rank


def _parallel(model: Model) -> tuple[float, int]:
    """Likewise with shared slopes. Each level keeps its own intercept, season and categories."""
    linear = as_linear(model)
    kept = [j for j, term in enumerate(linear.basis.terms) if not (term.group and term.power and term.level is None)]
    return float(np.linalg.qr(linear.factor[:, [*kept, -1]]).R[-1, -1] ** 2), len(kept)


def comparison_sentence(name: str, test: Comparison, level: float) -> str:
    claim = f"The {name} differ" if test.p < 1 - level else f"The data do not show that the {name} differ"
    chance = "p < 0.0001" if test.p < 1e-4 else f"p = {number(test.p, 2)}"
    return (
        f"{claim}: F = {number(test.f, 4)} on {test.freedom[0]} and {test.freedom[1]:,} degrees of freedom, {chance}."
    )
