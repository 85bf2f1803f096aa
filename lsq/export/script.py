"""A short script, with the cleaned data beside it, that reproduces a fit without lsq."""

import io
import zipfile

import numpy as np
import pandas as pd

from lsq.export.tables import to_csv
from lsq.model.problem import Problem
from lsq.solvers.result import Fit


def script_bundle(fit: Fit) -> bytes:
    """A zip of fit.py and data.csv."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("fit.py", script(fit))
        archive.writestr("data.csv", to_csv(_cleaned(fit.problem)))
    return buffer.getvalue()


def _cleaned(problem: Problem) -> pd.DataFrame:
    """All numbers: the target, each feature (dates as days, categories as 0 or 1), then any weights."""
    columns = [(problem.basis.target.name, problem.y)]
    for (position, level), name in _sources(problem).items():
        x = problem.inputs[position]
        columns.append((name, x if level is None else (x == level) * 1.0))
    if problem.weights is not None:
        columns.append(("weight", problem.weights))
    return pd.DataFrame(np.column_stack([values for _, values in columns]), columns=[name for name, _ in columns])


def _sources(problem: Problem) -> dict[tuple[int, int | None], str]:
    sources = {}
    for term in problem.basis.terms:
        if term.feature is not None:
            feature = problem.basis.features[term.feature]
            sources[term.feature, term.level] = feature.label if term.level is None else term.name
    return sources


def script(fit: Fit) -> str:
    problem, solver = fit.problem, fit.solver
    scaled = solver.standardises
    centred = scaled and problem.model.degree > 1
    lines = [
        '"""Reproduces a fit from data.csv, which holds only the rows that were used."""',
        "",
        "from pathlib import Path",
        "",
        "import numpy as np",
        "",
        'data = np.loadtxt(Path(__file__).with_name("data.csv"), delimiter=",", skiprows=1, ndmin=2, encoding="utf-8")',
        f"terms = {problem.names!r}",
        f"y = data[:, 0]  # {problem.basis.target.name!r}",
        f"w = {'np.ones(len(y))' if problem.weights is None else 'data[:, -1]'}  # weights",
        *_design(problem, centred),
        "",
    ]
    intercept = problem.basis.intercept
    if scaled:
        lines += [
            "# Standardise the columns.",
            "mean = np.average(X, axis=0, weights=w)" if intercept else "mean = 0  # no intercept, so no centring",
            *(["mean[0] = 0"] if intercept else []),
            "spread = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=w))",
            "X = (X - mean) / spread",
            "",
        ]
    lines += solver.script(fit)
    if scaled:
        lines += ["", "# Back to the file's units.", "theta = theta / spread"]
        lines += ["theta[0] -= theta @ mean"] if intercept else []
    if centred:
        lines += ["expansion = [  # of the centred powers into plain ones"]
        lines += [f"    {row}," for row in problem.basis.expansion.tolist()]
        lines += ["]", "theta = np.array(expansion) @ theta"]
    lines += ["", "for term, value in zip(terms, theta):", '    print(f"{term!a}: {value:.15g}")', ""]
    return "\n".join(lines)


def _design(problem: Problem, centred: bool) -> list[str]:
    basis, sources = problem.basis, list(_sources(problem))
    lines = ["X = np.column_stack(["]
    for term in basis.terms:
        if term.feature is None:
            lines.append("    np.ones(len(y)),")
            continue
        x, feature = f"data[:, {sources.index((term.feature, term.level)) + 1}]", basis.features[term.feature]
        column = x if term.power == 1 else f"{x} ** {term.power}"
        if centred and term.level is None:
            shifted = f"({x} {'-' if feature.centre >= 0 else '+'} {abs(feature.centre)!r})"
            column = shifted if basis.intercept else x
            column += f" * ({shifted} / {feature.scale!r}) ** {term.power - 1}" if term.power > 1 else ""
        lines.append(f"    {column},")
    return [*lines, "])"]
