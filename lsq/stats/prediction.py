"""Predictions for new rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lsq.base import Array, InputError
from lsq.data.table import Table, duration
from lsq.model.factor import row_blocks
from lsq.model.model import Model
from lsq.model.rows import why_unusable
from lsq.stats.inference import Inference
from lsq.stats.new_inputs import encoded, matching_column
from lsq.wording import count, number, quoted

RESULTS = ("fit", "mean_lower", "mean_upper", "lower", "upper")


def bands(inference: Inference, inputs: Sequence[Array], weights: Array) -> dict[str, Array]:
    """The RESULTS at these encoded inputs, on the scale that the model was fitted on."""
    model = inference.model
    fit, error = np.empty(len(weights)), np.empty(len(weights))
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        for rows in row_blocks(len(weights), model.size, "Predicting"):
            block = [x[rows] for x in inputs]
            fit[rows] = inference.fit.predict(block)
            error[rows] = inference.error_of(inference.fit.linearised.jacobian(block))
        of_mean = inference.t_quantile * error
        of_one = inference.t_quantile * np.hypot(error, np.sqrt(inference.variance / weights))
        return dict(zip(RESULTS, (fit, fit - of_mean, fit + of_mean, fit - of_one, fit + of_one), strict=True))


def weights_at(model: Model, inputs: Sequence[Array], given: Array | None = None) -> Array:
    """The weight of each new row: from its feature, from its own column, or else the median weight."""
    spec = model.spec
    if model.weights is None:
        return np.ones(len(inputs[0]))
    if spec.weights in spec.features:
        position = spec.features.index(spec.weights)
        given = model.features[position].decode(inputs[position])
    elif given is None:
        return np.full(len(inputs[0]), model.once("median weight", partial(np.median, model.weights)))
    with np.errstate(divide="ignore"):
        weights = given**spec.weighting.power
    return np.where((weights > 0) & np.isfinite(weights), weights, np.nan)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row for each new row, in the target's own units. `lower` and `upper` are for one new observation."""

    inputs: pd.DataFrame  # every column of the new rows
    results: pd.DataFrame  # RESULTS and a note
    encoded: list[Array]
    notes: list[str]
    test_mse: float | None = None  # if the new rows hold the target


def predict(inference: Inference, new: Table) -> Predictions:
    model = inference.model
    remarks = np.full(len(new), "", dtype=object)
    usable = np.ones(len(new), dtype=bool)
    inputs = []
    notes: list[str] = []
    for position, feature in enumerate(model.features):
        x, column = encoded(model, position, matching_column(feature.source, new))
        if not feature.is_category:
            remarks[usable & ((x < feature.low) | (x > feature.high))] = f"extrapolation in {quoted(column.name)}"
        for row in np.flatnonzero(usable & np.isnan(x)).tolist():
            remarks[row] = why_unusable(column, row, feature.log) or (
                f"{quoted(column.spelled(column.values[row]))} is a category of {quoted(column.name)} "
                "that the fit has not seen"
            )
        usable &= ~np.isnan(x)
        inputs.append(x)
        notes += column.notes
    given = None
    if (name := model.spec.weights) and name not in model.spec.features:
        if name in new.names:
            given = new.column(name).values
            if model.spec.has_relative_sds:
                given = given / model.target.decode(inference.fit.predict(inputs))
        else:
            notes.append(f"The new rows have no {quoted(name)}, so prediction intervals use the median weight.")
    found = bands(inference, inputs, weights_at(model, inputs, given))
    results = pd.DataFrame({key: np.where(usable, model.target.decode(found[key]), np.nan) for key in found})
    results = results.where(np.isfinite(results))
    remarks[usable & results["fit"].isna().to_numpy()] = "the model has no finite value here"
    if len(model.spec.features) > 1 and model.is_linear:
        _flag_unusual_combinations(inference, inputs, remarks)
    results["note"] = remarks
    if model.target.log:
        notes.append("Predictions are converted back from the logarithm, so each is a median, not a mean.")
    if inference.variance > 0 and not inference.fit.loss.quadratic:
        notes.append("A prediction interval is for an ordinary measurement, not for one of the outliers.")
    if not inference.degrees_of_freedom:
        notes.append("There are as many coefficients as rows, so nothing is left to estimate an interval from.")
    shown = pd.DataFrame({column.name: column.shown(column.values) for column in new.columns})
    for feature in model.features:
        if feature.column.clock_only:  # a time of day has no date
            column = new.column(feature.column.name, by_position=False)
            shown[column.name] = [duration(value) if np.isfinite(value) else None for value in column.values]
    misses = _misses(model, new, np.where(usable, found["fit"], np.nan))
    test_mse = float(np.mean(misses**2)) if len(misses) else None
    if test_mse is not None:
        notes.append(
            f"The new rows hold the target. On {count(len(misses), 'row')}, the test MSE is {number(test_mse)}."
        )
    return Predictions(shown, results, inputs, notes, test_mse)


def _misses(model: Model, new: Table, predicted: Array) -> Array:
    """On the scale that the model was fitted on, for the rows that hold a usable target."""
    with suppress(InputError), np.errstate(divide="ignore", invalid="ignore"):
        misses = model.target.encode(matching_column(model.target.column, new).values) - predicted
        return np.asarray(misses[np.isfinite(misses)])
    return np.zeros(0)


def _flag_unusual_combinations(inference: Inference, inputs: list[Array], remarks: Any) -> None:
    """Each feature can be in range while no row of the data was anywhere near their combination."""
    model, near = inference.model, inference.fit.linearised

    def reach(values: Sequence[Array]) -> Array:
        blocks = row_blocks(len(values[0]), model.size, "Checking for extrapolation")
        white = (near.jacobian([x[rows] for x in values]) @ near.whitening for rows in blocks)
        return np.concatenate([np.einsum("ij,ij->i", block, block) for block in white])

    furthest = model.once("furthest row", lambda: reach(model.inputs).max())
    with np.errstate(over="ignore", invalid="ignore"):
        unusual = (remarks == "") & (reach(inputs) > furthest * (1 + 1e-9))
    remarks[unusual] = "extrapolation: no row of the data is near this combination of features"
