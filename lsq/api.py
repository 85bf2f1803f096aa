"""The library's entry point, which the command also calls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from lsq.base import InputError
from lsq.data.reader import from_frame, read_table
from lsq.data.table import Table
from lsq.model.build import build_problem
from lsq.model.spec import Key, choice, choose_model
from lsq.solvers.descent import Descent
from lsq.solvers.losses import Cost, LossName
from lsq.solvers.methods import ONLY_SQUARED, Method
from lsq.solvers.optimizers import OptimizerName
from lsq.solvers.recursive import Recursive
from lsq.solvers.result import Fit, finite
from lsq.stats.inference import Inference, whose_statistics
from lsq.stats.prediction import Predictions, options_for_new_rows, predict

NewRows: TypeAlias = Table | pd.DataFrame | str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Fit):
    """A Fit with its uncertainty. The attributes are the fields that `lsq fit --json` prints."""

    inference: Inference
    remarks: tuple[str, ...] = ()
    predicted: Predictions | None = None

    @property
    def std_errors(self) -> list[float | None]:
        return [None] * len(self.terms) if self.caveat else self.per_term(self.inference.std_errors)

    @property
    def p_values(self) -> list[float | None]:
        return [None] * len(self.terms) if self.caveat else self.per_term(self.inference.p_values)

    @property
    def notes(self) -> list[str]:
        notes = [*super().notes, *self.remarks]
        if self.caveat:
            notes.append(f"Standard errors and p-values belong to least squares and are left out: {self.caveat}.")
        elif self.inference.robust and self.inference.variance > 0 and not any(self.std_errors):
            notes.append("Robust errors are undefined, because one row alone determines a coefficient.")
        if self.predicted:
            notes += filter(None, [whose_statistics(self), *self.predicted.notes])
        return notes

    @property
    def predictions(self) -> list[dict[str, Any]] | None:
        if self.predicted is None:
            return None
        return [
            {key: (value or None) if key == "note" else finite(value) for key, value in row.items()}
            for row in self.predicted.results.to_dict("records")
        ]

    def to_dict(self) -> dict[str, Any]:
        keys = ["rows_used", "terms", "coefficients", "std_errors", "p_values", "r_squared", "mse", "notes"]
        keys += ["predictions"] if self.predicted else []
        return {"status": self.status.value} | {key: getattr(self, key) for key in keys}


def fit(
    data: Table | pd.DataFrame,
    y: Key | None = None,
    x: Key | Sequence[Key] | None = None,
    *,
    method: str = "ols",
    intercept: bool = True,
    degree: int = 1,
    log: Key | Sequence[Key] = (),
    weights: Key | None = None,
    weighting: str = "column",
    exclude: Iterable[int] = (),
    rate: float | None = None,
    steps: int | None = None,
    start: Sequence[float] | None = None,
    scale: bool = True,
    cost: str = "mse",
    optimizer: str = "plain",
    loss: str = "squared",
    batch_size: int | None = None,
    seed: int = 0,
    decay: bool = False,
    forgetting: float = 1.0,
    robust_errors: bool = False,
    predict: NewRows | None = None,
    level: float = 0.95,
) -> Result:
    """Fit `y` on `x`. Columns are names or 1-based positions. Bad input raises `InputError`."""
    chosen = choice(Method, method, "method")
    descent = Descent(
        rate,
        steps,
        None if start is None else tuple(start),
        scale,
        choice(Cost, cost, "cost"),
        choice(OptimizerName, optimizer, "optimizer"),
        choice(LossName, loss, "loss"),
        batch_size,
        seed,
        decay,
    )
    recursive = Recursive(forgetting)
    if chosen is not Method.GD and descent.loss is not LossName.SQUARED:
        raise InputError(f"{ONLY_SQUARED} (--method gd).")
    remarks = tuple(
        f"The settings for {owner.label.lower()} were ignored: they need --method {owner}."
        for owner, given in ((Method.GD, descent != Descent()), (Method.RLS, recursive != Recursive()))
        if given and owner is not chosen
    )

    table = _as_table(data)
    model = choose_model(
        table, y, x, intercept=intercept, degree=degree, log=log, weights=weights, weighting=weighting, exclude=exclude
    )
    problem = build_problem(table, model)
    inference = Inference(problem, robust_errors, level)
    result = Result(**vars(chosen.solver(descent, recursive).solve(problem)), inference=inference, remarks=remarks)
    return result if predict is None else replace(result, predicted=_predictions(inference, predict))


def _as_table(data: Table | pd.DataFrame) -> Table:
    if not isinstance(data, Table | pd.DataFrame):
        raise InputError("Give a DataFrame, or a table from lsq.read_table(path).")
    return data if isinstance(data, Table) else from_frame(data)


def _predictions(inference: Inference, new: NewRows) -> Predictions:
    options = options_for_new_rows(inference.problem)
    if isinstance(new, str | PathLike):
        return predict(inference, read_table(new, **vars(options)))
    return predict(inference, new if isinstance(new, Table) else from_frame(new, options=options))
