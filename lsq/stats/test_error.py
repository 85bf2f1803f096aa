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
from lsq.model.build import build_model
from lsq.model.model import Model
from lsq.solve.direct.ols import Ols
from lsq.solve.robust import least_squares_solution
from lsq.stats.influence import leave_one_out_error
from lsq.stats.new_inputs import encoded, matching_column


@dataclass(frozen=True, eq=False)
class Unseen:
    """Only those that the model can predict."""

    inputs: list[Array]
    y: Array
    lines: Indices

    def error(self, model: Model, solution: Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.mean((model.predict(solution, self.inputs) - self.y) ** 2)) if len(self.y) else np.nan


def rows_to_test(model: Model, new: Table) -> Unseen:
    inputs = [encoded(model, i, matching_column(own.source, new))[0] for i, own in enumerate(model.features)]
    with np.errstate(divide="ignore", invalid="ignore"):
        y = model.target.encode(matching_column(model.target.column, new).values)
    usable = np.isfinite([y, *inputs]).all(axis=0)
    return Unseen([x[usable] for x in inputs], y[usable], new.lines[usable])


def held_out(model: Model) -> Unseen | None:
    if not len(model.rows.held):
        return None
    return model.once("held out", lambda: rows_to_test(model, model.rows.table.taking(model.rows.held)))


def _errors(test: Table | None, values: Iterable[float], build: Callable[[float], Model]) -> pd.DataFrame:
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


def _changed(model: Model, **changes: Any) -> Model:
    return build_model(model.rows.table, replace(model.spec, **changes))


def errors_by_degree(model: Model, test: Table | None) -> pd.DataFrame:
    highest = min(max(model.spec.degree + 3, 8 if len(model.y) <= 100_000 else 0), MAX_DEGREE)
    return _errors(test, range(1, highest + 1), lambda degree: _changed(model, degree=int(degree)))


def errors_by_ridge(model: Model, test: Table | None) -> pd.DataFrame:
    top = np.ceil(np.log10(10 * model.total_weight))
    strengths = {*(10 ** np.arange(top - 7, top + 0.1, 0.5 if len(model.y) <= 100_000 else 1)), model.spec.ridge}
    return _errors(test, sorted(strengths - {0}), lambda ridge: _changed(model, ridge=float(ridge)))


def errors_by_rows(model: Model, test: Table) -> pd.DataFrame:
    """Each fit has the rows of the one before, and more."""
    table = model.rows.table
    rows = np.random.default_rng(int(model.spec.seed)).permutation(np.arange(len(table))[model.rows.kept])
    sizes = np.unique(np.geomspace(min(model.size + 2, len(rows)), len(rows), 10).round())
    spec = replace(model.spec, holdout=0.0, where="", excluded=frozenset())
    return _errors(test, sizes.tolist(), lambda size: build_model(table.taking(np.sort(rows[: int(size)])), spec))
