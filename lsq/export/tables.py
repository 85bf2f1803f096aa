"""Results as tables, and as CSV that Excel opens properly."""

import codecs
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lsq.model.rows import Rows, used_columns
from lsq.solvers.result import Fit
from lsq.stats.influence import row_statistics
from lsq.stats.prediction import Predictions


def defused(text: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if isinstance(text, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", text) else text


def to_csv(frame: pd.DataFrame) -> bytes:
    """Full precision. The byte-order mark is how Excel knows that the file is UTF-8."""
    columns = []
    for _, cells in frame.items():
        if cells.dtype.kind in "biuf":
            columns.append(pa.array(cells.where(np.isfinite(cells)), from_pandas=True))
        else:
            columns.append(pa.array(cells.astype("str").map(defused), pa.string(), from_pandas=True))
    pyarrow.csv.write_csv(pa.table(columns, names=list(map(defused, frame.columns))), written := io.BytesIO())
    return codecs.BOM_UTF8 + written.getvalue()


def row_table(fit: Fit) -> pd.DataFrame:
    """Every row of the file: those left out say why."""
    problem = fit.problem
    table, stats = problem.rows.table, row_statistics(fit)
    results = {
        "fitted": problem.y - stats.residuals,
        "residual": stats.residuals,
        "standardised_residual": stats.standardised,
        "leverage": stats.leverage,
        "cooks_distance": stats.cooks,
    }
    prefix = "log_" if problem.basis.target.log else ""
    results = {prefix + name: values for name, values in results.items()}
    data = {column.name: column.shown(column.values) for column in used_columns(table, problem.model)}
    parts = [
        pd.DataFrame(data, index=table.lines),
        pd.DataFrame(results, index=problem.rows.lines),
        pd.Series(dict(problem.rows.left_out()), name="left_out", dtype=object),
    ]
    return pd.concat(parts, axis=1, sort=True).reset_index(names="line", allow_duplicates=True)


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
