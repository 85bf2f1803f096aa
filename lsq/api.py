"""The library's entry point, which the command also calls."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from lsq.base import InputError
from lsq.data.reader import from_frame, read_table
from lsq.data.table import Table
from lsq.model.build import build_problem
from lsq.model.spec import Model, choose_model
from lsq.settings import Settings
from lsq.solvers.descent import Descent
from lsq.solvers.losses import LOSSES
from lsq.solvers.methods import METHODS, ONLY_SQUARED, Solving, solver_for
from lsq.solvers.recursive import Recursive
from lsq.solvers.result import Fit, Solver, finite
from lsq.stats.inference import Inference, Uncertainty
from lsq.stats.prediction import Predictions, options_for_new_rows, predict

Key: TypeAlias = str | int
NewRows: TypeAlias = Table | pd.DataFrame | str | PathLike[str]
FIT_SETTINGS: tuple[type[Settings], ...] = (Model, Solving, Descent, Recursive, Uncertainty)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Fit):
    """A Fit with its uncertainty. The attributes are the fields that `lsq fit --json` prints."""

    uncertainty: Uncertainty
    remarks: tuple[str, ...] = ()
    predicted: Predictions | None = None

    @cached_property
    def inference(self) -> Inference:
        return Inference(self, self.uncertainty)

    @property
    def std_errors(self) -> list[float | None]:
        return self.per_term(self.inference.std_errors)

    @property
    def p_values(self) -> list[float | None]:
        return self.per_term(self.inference.p_values)

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self.remarks, *self.inference.notes, *(self.predicted.notes if self.predicted else ())]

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
    predict: NewRows | None = None,
    **settings: Any,
) -> Result:
    """Fit `y` on `x`. Columns are names or 1-based positions. Bad input raises `InputError`.

    The keywords are the flags of `lsq fit --help`, such as `method="gd"`, `degree=2` or `scale=False`.
    """
    known = {own.keyword for group in FIT_SETTINGS for own in group.declared().values()}
    if unknown := settings.keys() - known:
        raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}")
    solver, remarks = _solver(settings)
    table = _as_table(data)
    model = choose_model(table, Model.from_keywords(settings | {"y": y, "x": x}))
    uncertainty = Uncertainty.from_keywords(settings)

    solved = solver.solve(build_problem(table, model))
    own = {field.name: getattr(solved, field.name) for field in fields(solved)}
    result = Result(**own, uncertainty=uncertainty, remarks=remarks)
    return result if predict is None else replace(result, predicted=_predictions(result.inference, predict))


def _solver(settings: dict[str, Any]) -> tuple[Solver, tuple[str, ...]]:
    """With a remark for each other method whose settings were given."""
    descent, recursive = Descent.from_keywords(settings), Recursive.from_keywords(settings)
    solver = solver_for(Solving.from_keywords(settings).method, descent, recursive)
    if solver is not descent and not LOSSES[descent.loss].quadratic:
        raise InputError(Solving.advice("method", ONLY_SQUARED, "gd"))
    ignored = [type(other) for other in (descent, recursive) if other is not solver and other != type(other)()]
    return solver, tuple(
        Solving.advice("method", f"The settings for {kind.label.lower()} need that method, and were ignored", name)
        for name, kind in METHODS.items()
        if kind in ignored
    )


def _as_table(data: Table | pd.DataFrame) -> Table:
    if not isinstance(data, Table | pd.DataFrame):
        raise InputError("Give a DataFrame, or a table from lsq.read_table(path).")
    return data if isinstance(data, Table) else from_frame(data)


def _predictions(inference: Inference, new: NewRows) -> Predictions:
    options = options_for_new_rows(inference.problem)
    if isinstance(new, str | PathLike):
        return predict(inference, read_table(new, **vars(options)))
    return predict(inference, new if isinstance(new, Table) else from_frame(new, options=options))
