"""The reader is timed against pandas.read_csv, on files of a million rows."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lsq
from benchmarks.measuring import MILLION, Rows, frame, medians, ms


def _files() -> Iterator[tuple[str, float, pd.DataFrame, dict[str, Any]]]:
    """Yield each kind of file, the most that it may take as a multiple of pandas' time, its cells and its style."""
    rng, plain = np.random.default_rng(1), frame(MILLION)
    stamps = pd.Series(pd.date_range("2020-01-01", periods=MILLION, freq="min"))
    yield "short numbers", 2, plain, {}
    yield "full precision", 1.5, plain + rng.normal(size=plain.shape), {}
    yield "semicolons and decimal commas", 1.5, plain, {"sep": ";", "decimal": ","}
    yield "a text column", 2, plain.assign(site=rng.choice(["north", "south", "east", "west"], MILLION)), {}
    yield "a column of Chinese text", 3, plain.assign(site=rng.choice(["北", "南", "东", "西"], MILLION)), {}
    yield "10% missing cells", 2, plain.mask(rng.random(plain.shape) < 0.1), {}
    yield "ISO dates", 3, plain.assign(x1=stamps), {}
    yield "day-first dates", 4, plain.assign(x1=stamps.dt.strftime("%d/%m/%Y %H:%M")), {}
    yield "a unit in each cell", 4, plain.astype(str) + " kg", {}


def reading() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, most, cells, style in _files():
            cells.to_csv(path, index=False, **style)
            ours, theirs = medians(partial(lsq.read_table, path), partial(pd.read_csv, path, **style))
            ratio = f"{ours / theirs:.2f}× the time (at most {most:g}×)"
            yield f"Read 1M rows, {name}", ms(ours), f"pandas.read_csv: {ms(theirs)}", ratio
