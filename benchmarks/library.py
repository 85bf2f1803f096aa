"""The library against its alternatives. Every call starts from the frame or the file, so nothing is cached."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import lsq
from benchmarks.measuring import MILLION, Rows, frame, mb, medians, ms, watching_memory


def ols() -> Rows:
    for features in (1, 20):
        yield from _ols(features)


def _ols(features: int) -> Rows:
    import statsmodels.api as sm
    from sklearn.linear_model import LinearRegression

    data = frame(MILLION, features)
    names = list(data.columns[:-1])
    rivals = {
        "LinearRegression": lambda: LinearRegression().fit(data[names], data.y),
        "lstsq": lambda: np.linalg.lstsq(np.column_stack([np.ones(MILLION), data[names]]), data.y),
        "statsmodels": lambda: sm.OLS(data.y, sm.add_constant(data[names])).fit(),
    }
    ours, *theirs = medians(lambda: lsq.fit(data, "y", names).coefficients, *rivals.values(), rounds=5)
    for name, seconds in zip(rivals, theirs, strict=True):
        yield f"OLS, 1M × {features}", ms(ours), f"{name}: {ms(seconds)}", f"{seconds / ours:.1f}× as fast"


def descent() -> Rows:
    data = frame(MILLION)
    found = {}

    def loop() -> None:
        design, y, theta = np.column_stack([np.ones(MILLION), data.x1]), data.y.to_numpy(), np.zeros(2)
        for _ in range(1000):
            theta -= 1e-4 * 2 / MILLION * (design.T @ (design @ theta - y))
        found["loop"] = theta

    def ours() -> None:
        found["lsq"] = lsq.fit(data, method="gd", scale=False, rate=1e-4, steps=1000).estimates

    mine, theirs = medians(ours, loop, rounds=3)
    np.testing.assert_allclose(found["lsq"], found["loop"], rtol=1e-9)
    yield "1,000 descent steps, 1M rows", ms(mine), f"NumPy loop: {ms(theirs)}", f"{theirs / mine:.0f}× as fast"


def reading() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, style in (("clean CSV", {}), ("semicolons and decimal commas", {"sep": ";", "decimal": ","})):
            frame(MILLION).to_csv(path, index=False, **style)
            ours, theirs = medians(partial(lsq.read_table, path), partial(pd.read_csv, path, **style))
            yield f"Read 1M rows, {name}", ms(ours), f"pandas.read_csv: {ms(theirs)}", f"{ours / theirs:.2f}× the time"


def _read_and_fit(path: Path) -> tuple[float, int]:
    with watching_memory(os.getpid()) as sizes:
        began = time.perf_counter()
        lsq.fit(lsq.read_table(path))
        return time.perf_counter() - began, max(sizes) - sizes[0]


def growth() -> Rows:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (MILLION // 2, 5 * MILLION):
            frame(rows).to_csv(path := Path(folder, "data.csv"), index=False)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
                results.append(np.median(list(fresh.map(_read_and_fit, [path] * 3)), axis=0))
    (small_time, small_size), (time_taken, size) = results
    yield (
        "Read and fit 5M rows: time",
        ms(time_taken),
        f"500,000 rows: {ms(small_time)}",
        f"{time_taken / small_time:.1f}×",
    )
    yield "Read and fit 5M rows: memory", mb(size), f"500,000 rows: {mb(small_size)}", f"{size / small_size:.1f}×"
