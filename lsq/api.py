"""The library's entry point, which the command also calls."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lsq.base import InputError
from lsq.data.reader import from_frame, read_bytes, read_file
from lsq.data.table import Table
from lsq.model.build import build_model
from lsq.model.model import Model
from lsq.model.spec import ModelSpec, Weighting, choose_columns
from lsq.model.table_formulas import with_computed
from lsq.result import Result
from lsq.settings import Settings
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.direct.recursive import Recursive
from lsq.solve.fit import Solver
from lsq.solve.losses import LOSSES
from lsq.solve.methods import METHODS, ONLY_SQUARED, Solving, suited_method
from lsq.stats import calibration, prediction
from lsq.stats.derived_values import derived_values
from lsq.stats.forecast import rows_ahead
from lsq.stats.inference import Uncertainty
from lsq.stats.new_inputs import completed, rows_from_file, rows_from_frame
from lsq.stats.unknowns import options_for_unknowns, table_samples

Key: TypeAlias = str | int
Rows: TypeAlias = Table | pd.DataFrame | str | PathLike[str]
FIT_SETTINGS: tuple[type[Settings], ...] = (ModelSpec, Solving, Descent, Recursive, Uncertainty)


def fit(
    data: Table | pd.DataFrame,
    y: Key | None = None,
    x: Key | Sequence[Key] | None = None,
    *,
    predict: Rows | None = None,
    forecast: str | int | None = None,
    calibrate: Rows | None = None,
    **settings: Any,
) -> Result:
    """Fit `y` on `x`. Columns are names or 1-based positions. Bad input raises `InputError`.

    The keywords are the flags of `lsq fit --help`, such as `method="gd"`, `curve="a*exp(-x/tau)"` or `scale=False`.
    """
    known = {own.keyword for group in FIT_SETTINGS for own in group.declared().values()}
    if unknown := settings.keys() - known:
        raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}")
    if not isinstance(data, Table | pd.DataFrame):
        raise InputError("Give a DataFrame, or a table from lsq.read_table(path).")
    if predict is not None and forecast is not None:
        raise InputError("Ask for predictions or for a forecast, not both.")
    asked = ModelSpec.from_keywords({"time_unit": "day", **settings, "y": y, "x": x})
    descent, uncertainty = Descent.from_keywords(settings), Uncertainty.from_keywords(settings)
    solver, remarks = _solver(settings, descent, bool(asked.curve))
    if uncertainty.exact_sd and asked.weighting is not Weighting.SD:
        raise InputError(
            ModelSpec.advice("weighting", "Only standard deviations can be taken as exact. Weight by them", "sd")
        )
    table = with_computed(data if isinstance(data, Table) else from_frame(data), asked.computed)
    model = build_model(table, choose_columns(table, asked))
    result = Result.of(solver.solve(model), uncertainty=uncertainty, descent_settings=descent, remarks=remarks)
    derived_values(result.inference)  # so that a mistake in a formula is raised here
    if predict is not None or forecast is not None:
        new = rows_ahead(model, str(forecast)) if predict is None else _new_rows(model, predict)
        result = replace(result, predicted=prediction.predict(result.inference, new))
    if calibrate is not None:
        samples, notes = table_samples(_unknowns(model, calibrate), model)
        calibrated = tuple(calibration.calibrate(result.inference, samples))
        result = replace(result, calibrated=calibrated, remarks=(*remarks, *notes))
    return result


def _solver(settings: dict[str, Any], descent: Descent, is_curve: bool) -> tuple[Solver, tuple[str, ...]]:
    """With a remark for each other method whose settings were given."""
    method, recursive = Solving.from_keywords(settings).method, Recursive.from_keywords(settings)
    suited = suited_method(method, is_curve)
    if settings.get("method") not in (None, suited):
        text = f"The method {method} {'is not for' if is_curve else 'needs'} a curve. Use its counterpart"
        raise InputError(Solving.advice("method", text, suited))
    if suited != "gd" and not LOSSES[descent.loss].quadratic:
        raise InputError(Solving.advice("method", ONLY_SQUARED, "gd"))
    others = {"gd": replace(descent, start=None) if is_curve else descent, "rls": recursive}
    return METHODS[suited](descent, recursive), tuple(
        Solving.advice("method", f"The settings for {other.label.lower()} need that method, and were ignored", name)
        for name, other in others.items()
        if name != suited and other != type(other)()
    )


def _new_rows(model: Model, given: Rows) -> Table:
    if isinstance(given, str | PathLike):
        return rows_from_file(model, Path(given).name, read_file(given))
    return completed(model, given if isinstance(given, Table) else rows_from_frame(model, given))


def _unknowns(model: Model, given: Rows) -> Table:
    options = options_for_unknowns(model)
    if isinstance(given, str | PathLike):
        return read_bytes(read_file(given), Path(given).name, options)
    return given if isinstance(given, Table) else from_frame(given, options=options)
