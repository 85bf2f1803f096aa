"""Results as tables, and as CSV that Excel opens properly."""

import codecs
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lsq.base import Array, Indices
from lsq.data.table import Column, Kind
from lsq.model.rows import Rows, used_columns
from lsq.solve.fit import Fit
from lsq.stats.calibration import Calibration
from lsq.stats.derived_values import derived_values
from lsq.stats.groups import group_fits
from lsq.stats.inference import Inference
from lsq.stats.influence import row_statistics
from lsq.stats.prediction import Predictions
from lsq.stats.test_error import held_out


def defused(text: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if isinstance(text, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", text) else text


def to_csv(frame: pd.DataFrame, semicolons: bool = False) -> bytes:
    """Full precision. The byte-order mark is how Excel knows that the file is UTF-8."""
    columns = [_cells(cells, semicolons) for _, cells in frame.items()]
    table, written = pa.table(columns, names=list(map(defused, map(str, frame.columns)))), io.BytesIO()
    written.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(table, written, pyarrow.csv.WriteOptions(delimiter=";" if semicolons else ","))
    return written.getvalue()


def _cells(cells: pd.Series, decimal_commas: bool) -> Any:
    if cells.dtype.kind in "biuf":
        numbers = pa.array(cells.to_numpy(), mask=~np.isfinite(cells.to_numpy()))
        is_changed = decimal_commas and cells.dtype.kind == "f"
        return pc.replace_substring(numbers.cast(pa.string()), ".", ",") if is_changed else numbers
    if cells.dtype.kind == "M":
        unit = next(unit for unit in ("D", "s", "us") if (cells.dropna() == cells.dropna().dt.floor(unit)).all())
        return pa.array(cells).cast(pa.date32() if unit == "D" else pa.timestamp(unit), safe=False)
    codes, texts = pd.factorize(cells)
    return pa.array([defused(str(text)) for text in texts], pa.string()).take(pa.array(codes, mask=codes < 0))


def row_table(fit: Fit) -> pd.DataFrame:
    """Every row of the file: those left out say why."""
    model = fit.model
    table, rows, stats = model.rows.table, model.rows, row_statistics(fit)
    lines = np.union1d(table.lines, list(table.skipped)).astype(int) if table.skipped else table.lines
    places = np.searchsorted(lines, table.lines) if table.skipped else np.arange(len(lines))

    def spread(values: Array, at: Indices) -> Array:
        if len(at) == len(lines):
            return values
        (everywhere := np.full(len(lines), np.nan))[at] = values
        return everywhere

    def shown(column: Column) -> Any:
        values = spread(column.values, places)
        if column.kind is Kind.TEXT:
            return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), column.levels)
        return column.shown(values)

    results = {
        "fitted": model.y - stats.residuals,
        "residual": stats.residuals,
        "standardised_residual": stats.standardised,
        "leverage": stats.leverage,
        "cooks_distance": stats.cooks,
    }
    results = {name: spread(values, places[rows.kept]) for name, values in results.items()}
    if held := held_out(model):
        at, predicted = np.searchsorted(lines, held.lines), fit.predict(held.inputs)
        results["fitted"][at], results["residual"][at] = predicted, held.y - predicted
    left_out, reasons = dict(rows.left_out()), np.full(len(lines), -1)
    reasons[np.searchsorted(lines, list(left_out))], texts = pd.factorize(
        np.array(list(left_out.values()), dtype=object)
    )
    prefix = "log_" if model.target.log else ""
    columns = [("line", lines), *{column.name: shown(column) for column in used_columns(table, model.spec)}.items()]
    columns += [*((prefix + name, values) for name, values in results.items())]
    columns += [("left_out", pd.Categorical.from_codes(reasons, texts))]
    return pd.DataFrame(dict(enumerate(values for _, values in columns)), copy=False).set_axis(
        [name for name, _ in columns], axis=1
    )


def prediction_table(predictions: Predictions, level: float) -> pd.DataFrame:
    share = f"{level * 100:g}%"
    names = {"fit": "prediction"} | {
        f"{prefix}{side}": f"{share} {kind} {side}"
        for prefix, kind in (("mean_", "confidence"), ("", "prediction"))
        for side in ("lower", "upper")
    }
    return pd.concat([predictions.inputs, predictions.results.rename(columns=names)], axis=1)


def left_out_table(rows: Rows, most: int) -> pd.DataFrame:
    return pd.DataFrame(rows.left_out(most), columns=["line", "reason"])


def term_table(inference: Inference) -> pd.DataFrame:
    """With any derived values below the terms."""
    margin = inference.t_quantile
    derived = [
        {"term": one.name, "estimate": one.value, "std_error": one.std_error}
        | {"lower": one.value - margin * one.std_error, "upper": one.value + margin * one.std_error}
        for one in derived_values(inference)
    ]
    return pd.concat([inference.terms(), pd.DataFrame(derived)], ignore_index=True) if derived else inference.terms()


def group_table(inference: Inference) -> pd.DataFrame:
    rows = [
        (one.group.level, one.group.rows, *entry)
        for one in group_fits(inference)
        for entry in zip(one.group.names, one.estimates, one.std_errors, strict=True)
    ]
    return pd.DataFrame(rows, columns=["level", "rows", "term", "estimate", "std_error"])


def calibration_table(inference: Inference, found: Sequence[Calibration]) -> pd.DataFrame:
    column, share = inference.model.features[0].column, f"{inference.level * 100:g}%"
    samples = [one.sample for one in found]
    values = np.array([(one.estimate, one.lower, one.upper) for one in found]).T
    cells = [
        [sample.name for sample in samples],
        [len(sample.readings) for sample in samples],
        [np.mean(sample.readings) if sample.readings else np.nan for sample in samples],
        *map(column.shown, values),
        [one.note for one in found],
    ]
    names = ["sample", "readings", "mean_reading", column.name, f"{share} lower", f"{share} upper", "note"]
    if any(sample.dilution != 1 for sample in samples):
        cells.insert(3, [sample.dilution for sample in samples])
        names.insert(3, "dilution")
    return pd.DataFrame(dict(enumerate(cells))).set_axis(names, axis=1)


def all_tables(
    inference: Inference, predictions: Predictions | None, calibrations: Sequence[Calibration]
) -> dict[str, Callable[[], pd.DataFrame]]:
    """Those that apply, by the stem of their file's name."""
    tables: dict[str, Callable[[], pd.DataFrame]] = {
        "coefficients": lambda: term_table(inference),
        "rows": lambda: row_table(inference.fit),
    }
    if inference.model.spec.by:
        tables["groups"] = lambda: group_table(inference)
    if predictions:
        tables["predictions"] = lambda: prediction_table(predictions, inference.level)
    if calibrations:
        tables["calibration"] = lambda: calibration_table(inference, calibrations)
    return tables
