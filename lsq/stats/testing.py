"""The error on rows that a fit has not seen, and how it changes with the model."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lsq import progress
from lsq.base import MAX_DEGREE, Array, Indices, InputError
from lsq.data.table import Table
from lsq.model.build import build_problem
from lsq.model.problem import Problem
from lsq.solvers.exact import Ols
from lsq.solvers.robust import least_squares_solution
from lsq.stats.influence import leave_one_out_error
from lsq.stats.new_rows import encoded, matching_column


@dataclass(frozen=True, eq=False)
class Unseen:
    """Only those that the model can predict."""

    inputs: list[Array]
    y: Array
    lines: Indices

    def error(self, problem: Problem, solution: Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.mean((problem.predict(solution, self.inputs) - self.y) ** 2)) if len(self.y) else np.nan


def rows_to_test(problem: Problem, new: Table) -> Unseen:
    inputs = [encoded(problem, i, matching_column(own.source, new))[0] for i, own in enumerate(problem.features)]
    with np.errstate(divide="ignore", invalid="ignore"):
        y = problem.target.encode(matching_column(problem.target.column, new).values)
    usable = np.isfinite([y, *inputs]).all(axis=0)
    return Unseen([x[usable] for x in inputs], y[usable], new.lines[usable])


def held_out(problem: Problem) -> Unseen | None:
    if not len(problem.rows.held):
        return None
    return problem.once("held out", lambda: rows_to_test(problem, problem.rows.table.taking(problem.rows.held)))


def _errors(test: Table | None, values: Iterable[float], build: Callable[[float], Problem]) -> pd.DataFrame:
    """Of least squares, for each value that gives a model. Without test rows, each row is left out in turn."""
    rows, tried = [], list(values)
    for done, value in enumerate(tried):
        progress.report("Trying other models", done / len(tried))
        with suppress(InputError):
            other = build(value)
            solution = least_squares_solution(other)
            error = (
                rows_to_test(other, test).error(other, solution) if test else leave_one_out_error(Ols().solve(other))
            )
            rows.append((value, float(other.mean_square(solution, weighted=test is None)), error))
    return pd.DataFrame(rows, columns=["value", "training", "test"])


def _changed(problem: Problem, **changes: Any) -> Problem:
    return build_problem(problem.rows.table, replace(problem.model, **changes))


def errors_by_degree(problem: Problem, test: Table | None) -> pd.DataFrame:
    highest = min(max(problem.model.degree + 3, 8 if len(problem.y) <= 100_000 else 0), MAX_DEGREE)
    return _errors(test, range(1, highest + 1), lambda degree: _changed(problem, degree=int(degree)))


def errors_by_ridge(problem: Problem, test: Table | None) -> pd.DataFrame:
    top = np.ceil(np.log10(10 * problem.total_weight))
    strengths = {*(10 ** np.arange(top - 7, top + 0.1, 0.5 if len(problem.y) <= 100_000 else 1)), problem.model.ridge}
    return _errors(test, sorted(strengths - {0}), lambda ridge: _changed(problem, ridge=float(ridge)))


def errors_by_rows(problem: Problem, test: Table) -> pd.DataFrame:
    """Each fit has the rows of the one before, and more."""
    table = problem.rows.table
    rows = np.random.default_rng(int(problem.model.seed)).permutation(np.arange(len(table))[problem.rows.kept])
    sizes = np.unique(np.geomspace(min(problem.size + 2, len(rows)), len(rows), 10).round())
    model = replace(problem.model, holdout=0.0, where="", excluded=frozenset())
    return _errors(test, sizes.tolist(), lambda size: build_problem(table.taking(np.sort(rows[: int(size)])), model))
