"""What the browser needs to compute the predictions and the cost of a line that it has never been sent."""

from collections.abc import Sequence

import numpy as np

from lsq.base import Array
from lsq.formula import derivative, parse, with_numbers
from lsq.formula.tails import with_safe_tails
from lsq.model.linear import as_linear
from lsq.model.nonlinear import as_curve
from lsq.model.problem import Problem
from lsq.solvers.objective import Objective
from lsq.teach.landscape import SAMPLE_ROWS
from lsq.views.packing import Json, pack, pack_formula

MOST_COEFFICIENTS = 40


def rows_for(problem: Problem, inputs: Sequence[Array]) -> Array:
    """A linear model's design; or a curve's inputs, and then where the parameters of the row's level begin."""
    if problem.is_linear:
        return np.where(np.isnan(np.sum(inputs, axis=0))[:, None], np.nan, as_linear(problem).basis.design(inputs))
    curve = as_curve(problem).curve
    level = np.searchsorted(list(problem.levels(-1)), inputs[-1]) if problem.model.by else np.zeros(len(inputs[0]))
    return np.column_stack([*inputs[: len(curve.columns)], level * len(curve.names)])


def model_view(objective: Objective) -> Json:
    problem = objective.problem
    view: Json = {"logged": problem.target.log, "level": 0.0, "curve": None, "cost": None}
    if problem.is_linear:
        view["level"] = as_linear(problem).basis.target.centre
    else:
        curve = as_curve(problem).curve
        tree, names = (
            with_safe_tails(with_numbers(curve.formula.tree, dict(curve.fixed))),
            [*curve.columns, *curve.names],
        )
        slopes = [pack_formula(derivative(tree, name), names) for name in curve.names]
        view["curve"] = {"value": pack_formula(tree, names), "slopes": slopes}
    if problem.size > MOST_COEFFICIENTS:
        return view
    loss = parse(objective.loss.formula()).tree
    rows = objective.sampled(SAMPLE_ROWS).sample
    rows = np.arange(0 if objective.bowl else len(problem.y)) if rows is None else rows
    cost = squares = _table(
        rows_for(problem, [x[rows] for x in problem.inputs]),
        problem.y[rows] - view["level"],
        problem.shares(rows) / max(len(rows), 1),
    )
    if problem.is_linear:
        # The rows of a factor give the squared error of all the rows that it stands for.
        linear, ones = as_linear(problem), np.ones(problem.size + 1)
        squares = _table(linear.data_factor[:, :-1], linear.data_factor[:, -1], ones)
        cost = _table(linear.factor[:, :-1], linear.factor[:, -1], ones) if objective.bowl else cost
    return view | {
        "cost": cost,
        "squares": squares,
        "isSampled": 0 < len(rows) < len(problem.y),
        "loss": [pack_formula(node, ["r"]) for node in (loss, derivative(loss, "r"))],
        "multiplier": objective.multiplier,
        "variation": problem.variation,
    }


def _table(rows: Array, y: Array, weights: Array) -> Json:
    return {"rows": pack(rows), "y": pack(y), "weights": pack(weights)}
