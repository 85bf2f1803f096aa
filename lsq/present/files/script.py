"""A short script, with the cleaned data beside it, that reproduces a fit without lsq.

A solver's lines can use `y` and `w`. For a linear model they get the design `X`, and with ridge also `P`, `raw`, `sd`
and `to_file`. For a curve they get `data`, `predict`, `jacobian`, `low` and `high`.
"""

import io
import zipfile
from collections.abc import Sequence
from typing import IO

import numpy as np
import pandas as pd

from lsq.base import Array
from lsq.formula import derivative, numpy_source, python_names, source_preamble, with_numbers
from lsq.formula.tails import with_safe_tails
from lsq.model.basis import Term
from lsq.model.curve_model import CurveModel, as_curve
from lsq.model.factor import row_blocks
from lsq.model.linear_model import LinearModel, as_linear
from lsq.model.model import Model
from lsq.present.files.csv_files import to_csv
from lsq.stats.derived_values import constants, derivations, groups_or_whole, places_by_name
from lsq.stats.inference import Inference
from lsq.stats.test_error import held_out

_TAKEN = ("theta", "data", "own", "value", "row_mean", "row_sum", "row_sd")


def script_bundle(inference: Inference) -> bytes:
    """A zip of fit.py, data.csv and, if rows are held out, test.csv."""
    model = inference.model
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("fit.py", script(inference))
        with archive.open("data.csv", "w", force_zip64=True) as file:
            _write(file, model, model.y, model.inputs, model.weights)
        if (held := held_out(model)) and len(held.y):
            with archive.open("test.csv", "w", force_zip64=True) as file:
                _write(file, model, held.y, held.inputs, None)
    return buffer.getvalue()


def _write(file: IO[bytes], model: Model, y: Array, inputs: Sequence[Array], weights: Array | None) -> None:
    """The target, each feature (a time in its unit, a category as its level's number), then any weights."""
    columns = [y, *inputs, *([] if weights is None else [weights])]
    names = [model.target.name, *(feature.label for feature in model.features), "weight"][: len(columns)]
    for rows in row_blocks(len(y), len(columns), "Writing the data"):
        text = to_csv(pd.DataFrame(np.column_stack([values[rows] for values in columns]), columns=names))
        file.write(text.partition(b"\n")[2] if rows.start else text)


def script(inference: Inference) -> str:
    fit, model, spec = inference.fit, inference.model, inference.model.spec
    lines = [
        '"""Reproduces a fit from data.csv, which holds only the rows that were used."""',
        "",
        "from pathlib import Path",
        "",
        "import numpy as np",
        "",
        "",
        "def read(name):",
        '    return np.loadtxt(Path(__file__).with_name(name), delimiter=",", skiprows=1, ndmin=2, encoding="utf-8")',
        "",
        "",
        *(f"# A computed column, which is already in the data: {text!r}" for text in spec.computed),
        *([f"# The data holds only the rows where {spec.where!r}"] if spec.where else []),
        'data = read("data.csv")',
        f"terms = {model.names!r}",
        f"y = data[:, 0]  # {model.target.name!r}",
        f"w = {'np.ones(len(y))' if model.weights is None else 'data[:, -1]'}  # weights",
        "",
    ]
    if model.is_linear:
        lines += _linear(as_linear(model), fit.solver.standardises)
        predicted, slopes, in_file = "design(test) @ to_design @ theta", "X", "to_file @ theta"
    else:
        lines += _curve(as_curve(model))
        predicted, slopes, in_file = "predict(theta, test)", "jacobian(theta, data)", "theta"
    lines += ["", *fit.solver.script(fit), "", f"coefficients = {in_file}"]
    lines += ["for term, value in zip(terms, coefficients):", '    print(f"{term!a}: {value:.15g}")']
    if (held := held_out(model)) and len(held.y):
        lines += [
            "",
            'test = read("test.csv")',
            f'print(f"test MSE: {{np.mean(({predicted} - test[:, 0]) ** 2):.15g}}")',
        ]
    if inference.asked.derive:
        lines += _derived(inference, slopes)
    return "\n".join([*lines, ""])


def _linear(model: LinearModel, scaled: bool) -> list[str]:
    basis, centred = model.basis, scaled and (model.spec.degree > 1 or bool(model.spec.by))

    def column(term: Term) -> str:
        factors = [] if term.group is None else [f"(data[:, {term.group[0] + 1}] == {term.group[1]})"]
        if term.feature is None:
            return factors[0] if factors else "np.ones(len(data))"
        x, feature = f"data[:, {term.feature + 1}]", basis.features[term.feature]
        if term.level is not None:
            return " * ".join([f"({x} == {term.level})", *factors])
        if not centred:
            return " * ".join([x if term.power == 1 else f"{x} ** {term.power}", *factors])
        shifted = f"({x} {'-' if feature.centre >= 0 else '+'} {abs(feature.centre)!r})"
        higher = [f"({shifted} / {feature.scale!r}) ** {term.power - 1}"] if term.power > 1 else []
        return " * ".join([shifted if basis.intercept else x, *higher, *factors])

    lines = ["", "def design(data):", "    return 1.0 * np.column_stack(["]
    lines += [
        *(f"        {column(term)},  # {term.name!r}" for term in basis.terms),
        "    ])",
        "",
        "",
        "X = design(data)",
    ]
    if scaled:
        lines += [
            "",
            "# Standardise the columns.",
            "mean = np.average(X, axis=0, weights=w)"
            if basis.intercept
            else "mean = 0  # no intercept, so no centring",
            *(["mean[0] = 0"] if basis.intercept else []),
            "spread = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=w))",
            "X = (X - mean) / spread",
            "to_design = np.diag(1 / spread)",
            "to_design[0] -= mean / spread",
        ]
    else:
        lines.append("to_design = np.eye(len(terms))")
    if centred:
        lines += ["to_file = np.array([  # expands the centred powers into plain ones"]
        lines += [*(f"    {row}," for row in basis.expansion.tolist()), "]) @ to_design"]
    else:
        lines.append("to_file = to_design")
    if ridge := model.spec.ridge:
        lines += [
            "",
            "# Ridge adds |P @ theta|² to the mean squared error.",
            "raw = X @ np.linalg.inv(to_file)",
            "sd = np.sqrt(np.average((raw - np.average(raw, axis=0, weights=w)) ** 2, axis=0, weights=w))",
            f"P = np.sqrt({ridge!r} / w.sum()) * sd[:, None] * to_file",
        ]
    return lines


def _curve(model: CurveModel) -> list[str]:
    curve, size = model.curve, len(model.curve.names)
    tree = with_safe_tails(with_numbers(curve.formula.tree, dict(curve.fixed)))
    names, slopes = (
        python_names([*curve.columns, *curve.names], _TAKEN),
        [derivative(tree, name) for name in curve.names],
    )
    unpack = [f"    {names[column]} = data[:, {i}]" for i, column in enumerate(curve.columns, 1)]
    parameters, gather = "".join(f"{names[name]}, " for name in curve.names).strip(), "value"
    if model.spec.by:
        unpack.append(f"    own = data[:, {len(model.inputs)}, None] == {list(model.levels(-1))}  # each row's level")
        unpack.append(f"    ({parameters}) = (own @ theta.reshape(-1, {size})).T")
        gather = "(own[:, :, None] * value[:, None]).reshape(len(data), -1)"
    else:
        unpack.append(f"    ({parameters}) = theta")
    low, high = (repr(limit.tolist()).replace("inf", "np.inf") for limit in model.limits)
    return [
        source_preamble([tree, *slopes]),
        "def predict(theta, data):",
        *unpack,
        f"    return {numpy_source(tree, names)}",
        "",
        "",
        "def jacobian(theta, data):",
        *unpack,
        '    with np.errstate(all="ignore"):',
        "        value = np.column_stack([",
        *(
            f"            {numpy_source(slope, names)} + np.zeros(len(data)),  # by {names[name]}"
            for name, slope in zip(curve.names, slopes, strict=True)
        ),
        "        ])",
        "    value = np.nan_to_num(value)  # 0 × infinity, as in the slope of x^b at 0, is 0",
        f"    return {gather}",
        "",
        "",
        f"low, high = np.array({low}), np.array({high})",
    ]


def _derived(inference: Inference, slopes: str) -> list[str]:
    fit, model = inference.fit, inference.model
    body, labels, trees = [], [], []
    for group in groups_or_whole(model):
        found, places = (
            derivations(model, group, fit.estimates, inference.asked.derive),
            places_by_name(model, group),
        )
        names = python_names([*places, *(one.name for one in found)], _TAKEN)
        sums = [" + ".join(f"theta[{j}]" for j in np.flatnonzero(row)) for row in group.combination]
        sums += map(repr, constants(model).values())
        body += [f"    {names[name]} = {sums[place]}" for name, place in places.items()]
        body += [f"    value.append({names[one.name]} := {numpy_source(one.tree, names)})" for one in found]
        labels += [f"{one.name}[{group.level}]" if group.level else one.name for one in found]
        trees += [one.tree for one in found]
    lines = [
        "",
        source_preamble(trees),
        "def derived(theta):",
        "    value = []",
        *body,
        "    return np.array(value)",
        "",
        "",
    ]
    near = fit.linearised
    if fit.why_no_errors or inference.is_sandwich or not fit.loss.quadratic or (near.unknown | near.held).any():
        return [
            *lines,
            f"for name, value in zip({labels!r}, derived(coefficients)):",
            '    print(f"{name!a}: {value:.15g}")',
        ]
    residuals = "X @ theta - y" if model.is_linear else "predict(theta, data) - y"
    scatter = f"np.sqrt(w @ ({residuals}) ** 2 / (len(y) - len(terms)))"
    known = f"np.sqrt(w.sum() / {model.total_weight!r})"
    return [
        *lines,
        "# Each row of `moves` is an independent error of one SD in the coefficients.",
        f"scatter = {known if inference.trusts_sds else scatter}",
        f'moves = scatter * np.linalg.inv(np.linalg.qr({slopes} * np.sqrt(w)[:, None], "r")).T',
        *(["moves = moves @ to_file.T"] if model.is_linear else []),
        "changes = [500 * (derived(coefficients + m / 1000) - derived(coefficients - m / 1000)) for m in moves]",
        f"for name, value, error in zip({labels!r}, derived(coefficients), np.linalg.norm(changes, axis=0)):",
        '    print(f"{name!a}: {value:.15g} +/- {error:.6g}")',
    ]
