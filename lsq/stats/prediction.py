"""Predictions for new rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lsq.base import Array, InputError
from lsq.data import new_rows
from lsq.data.table import MICROSECONDS_PER_DAY, Column, Kind, ReadOptions, Table
from lsq.model.factor import row_blocks
from lsq.model.problem import Problem
from lsq.model.rows import why_unusable
from lsq.stats.inference import Inference
from lsq.wording import listing, quoted

RESULTS = ("fit", "mean_lower", "mean_upper", "lower", "upper")


def options_for_new_rows(problem: Problem) -> ReadOptions:
    """New rows keep the user's conventions and the features' types; their layout is their own."""
    return new_rows.options_for_new_rows(problem.rows.table, [feature.column for feature in problem.basis.features])


def bands(inference: Inference, inputs: Sequence[Array], weights: Array) -> dict[str, Array]:
    """The RESULTS at these encoded inputs, on the scale that the model was fitted on."""
    problem = inference.problem
    fit, error = np.empty(len(weights)), np.empty(len(weights))
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        for rows in row_blocks(len(weights), problem.size, "Predicting"):
            block = [x[rows] for x in inputs]
            fit[rows] = inference.fit.predict(block)
            error[rows] = inference.error_of(problem.basis.jacobian(inference.fit.solution, block))
        of_mean = inference.t_quantile * error
        of_one = inference.t_quantile * np.hypot(error, np.sqrt(inference.variance / weights))
        return dict(zip(RESULTS, (fit, fit - of_mean, fit + of_mean, fit - of_one, fit + of_one), strict=True))


def weights_at(problem: Problem, inputs: Sequence[Array], given: Array | None = None) -> Array:
    """The weight of each new row: from its feature, from its own column, or else the median weight."""
    model = problem.model
    if problem.weights is None:
        return np.ones(len(inputs[0]))
    if model.weights in model.features:
        position = model.features.index(model.weights)
        given = problem.basis.features[position].decode(inputs[position])
    elif given is None:
        return np.full(len(inputs[0]), problem.once("median weight", partial(np.median, problem.weights)))
    with np.errstate(divide="ignore"):
        weights = given**model.weighting.power
    return np.where((weights > 0) & np.isfinite(weights), weights, np.nan)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row for each new row, in the target's own units. `lower` and `upper` are for one new observation."""

    inputs: pd.DataFrame
    results: pd.DataFrame  # RESULTS and a note
    encoded: list[Array]
    notes: list[str]


def predict(inference: Inference, new: Table) -> Predictions:
    problem = inference.problem
    columns = _matching_columns(problem, new)
    remarks = np.full(len(new), "", dtype=object)
    usable = np.ones(len(new), dtype=bool)
    inputs = []
    for position, (feature, column) in enumerate(zip(problem.basis.features, columns, strict=True)):
        if feature.column.kind is Kind.TEXT:
            x = new_rows.matching_levels(column, feature.column, seen_levels(problem, position))
        else:
            with np.errstate(divide="ignore", invalid="ignore"):
                x = feature.encode(column.values)
            outside = usable & ((x < feature.low) | (x > feature.high))
            remarks[outside] = f"extrapolation in {quoted(column.name)}"
        for row in np.flatnonzero(usable & ~np.isfinite(x)).tolist():
            remarks[row] = why_unusable(column, row, feature.log) or (
                f"{quoted(column.spelled(column.values[row]))} is a category of {quoted(column.name)} "
                "that the fit has not seen"
            )
        usable &= np.isfinite(x)
        inputs.append(np.where(np.isfinite(x), x, np.nan))

    notes = [note for column in columns for note in column.notes]
    given = None
    if (name := problem.model.weights) and name not in problem.model.features:
        if name in new.names:
            given = new.column(name).values
        else:
            notes.append(f"The new rows have no {quoted(name)}, so prediction intervals use the median weight.")
    found = bands(inference, inputs, weights_at(problem, inputs, given))
    results = pd.DataFrame({key: np.where(usable, problem.basis.target.decode(found[key]), np.nan) for key in found})
    results = results.where(np.isfinite(results))
    remarks[usable & results["fit"].isna().to_numpy()] = "the prediction is too large to compute"
    if len(inputs) > 1:
        _flag_unusual_combinations(inference, inputs, remarks)
    results["note"] = remarks
    if problem.basis.target.log:
        notes.append("Predictions are converted back from the logarithm, so each is a median, not a mean.")
    if inference.variance > 0 and not inference.fit.loss.quadratic:
        notes.append("A prediction interval is for an ordinary measurement, not for one of the outliers.")
    if not inference.degrees_of_freedom:
        notes.append("There are as many coefficients as rows, so nothing is left to estimate an interval from.")
    shown = pd.DataFrame({column.name: column.shown(column.values) for column in columns})
    return Predictions(shown, results, inputs, notes)


def _matching_columns(problem: Problem, new: Table) -> list[Column]:
    features = problem.basis.features
    by_position = new.names == [f"column {i + 1}" for i in range(len(features))]
    columns = []
    for position, feature in enumerate(features):
        name = feature.column.name
        try:
            column = new.columns[position] if by_position else new.column(name, by_position=False)
        except InputError:
            raise InputError(
                f"The new rows have no column {quoted(name)}. They have {listing(map(quoted, new.names))}."
            ) from None
        if column.doubt:
            raise InputError(column.doubt)
        if column.kind is not feature.column.kind and not column.is_empty:
            raise InputError(f"In the new rows {quoted(name)} has the type {column.kind}, not {feature.column.kind}.")
        if column.unit and feature.column.unit not in ("", column.unit):
            raise InputError(
                f"In the new rows {quoted(name)} is in {quoted(column.unit)}, not {quoted(feature.column.unit)}."
            )
        columns.append(replace(column, name=name))
    return columns


def seen_levels(problem: Problem, position: int) -> dict[int, str]:
    levels = problem.basis.features[position].column.levels
    codes = problem.once(("levels", position), lambda: np.unique(problem.inputs[position]).astype(int).tolist())
    return {code: levels[code] for code in codes}


def _flag_unusual_combinations(inference: Inference, inputs: list[Array], remarks: Any) -> None:
    """Each feature can be in range while no row of the data was anywhere near their combination."""
    problem = inference.problem

    def reach(values: Sequence[Array]) -> Array:
        blocks = row_blocks(len(values[0]), problem.size, "Checking for extrapolation")
        white = (problem.basis.design([x[rows] for x in values]) @ problem.whitening for rows in blocks)
        return np.concatenate([np.einsum("ij,ij->i", block, block) for block in white])

    furthest = problem.once("furthest row", lambda: reach(problem.inputs).max())
    with np.errstate(over="ignore", invalid="ignore"):
        unusual = (remarks == "") & (reach(inputs) > furthest * (1 + 1e-9))
    remarks[unusual] = "extrapolation: no row of the data is near this combination of features"


def dates_ahead(problem: Problem, periods: int) -> pd.DataFrame:
    """The next dates at the data's own spacing, by calendar months where the data is monthly or yearly."""
    feature = problem.basis.features[0]
    stamps = feature.column.shown(feature.decode(problem.once("dates", lambda: np.unique(problem.inputs[0])[-500:])))
    days = float(np.median(np.diff(stamps.asi8))) / MICROSECONDS_PER_DAY if len(stamps) > 1 else 1.0
    months = round(days / 30.44)
    if months and stamps.is_month_end.all():
        step = pd.offsets.MonthEnd(months)
    elif months and stamps.day.nunique() == 1:
        step = pd.DateOffset(months=months)
    else:
        step = pd.Timedelta(microseconds=round(days * MICROSECONDS_PER_DAY))
    return pd.DataFrame({feature.column.name: [stamps[-1] + step * k for k in range(1, periods + 1)]})
