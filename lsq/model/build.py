"""Table + Model -> Problem, with every refusal that needs a look at the data."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lsq.base import Array, InputError
from lsq.data.numbers import likely_missing_code
from lsq.data.table import MICROSECONDS_PER_DAY, Column, Kind, ReadOptions, Table
from lsq.messages import listing
from lsq.model import terms
from lsq.model.basis import Basis
from lsq.model.curve import Curve
from lsq.model.curve_model import CurveModel
from lsq.model.linear_model import LinearModel
from lsq.model.model import Model
from lsq.model.parameters import named_numbers, named_ranges
from lsq.model.rows import Rows, select_rows, used_columns
from lsq.model.spec import ModelSpec
from lsq.model.table_formulas import curve_text, pointing_at
from lsq.model.variable import Variable, as_category, suited_time_unit
from lsq.wording import count, number, quoted

_LARGEST_EXPONENT = 100
MOST_GROUPS = 50


def build_model(table: Table, spec: ModelSpec) -> Model:
    if not spec.features:
        raise InputError("Choose at least one feature.")
    curve, unused = _curve(table, spec), spec.features
    spec = replace(spec, features=curve.columns) if curve else spec
    _check_columns(table, spec)
    rows = select_rows(table, spec)
    if not len(rows):
        raise InputError(f"No row can be used. {rows.summary()}")
    target, y = _variable(table.column(spec.target), rows, 1)
    features, inputs = zip(*_features(rows), strict=True)
    shared: dict[str, Any] = {
        "rows": rows,
        "target": target,
        "features": features,
        "inputs": inputs,
        "y": y,
        "weights": _weights(rows),
        "warnings": _warnings(rows, (target, *features), (y, *inputs)),
        "notes": _notes(rows, target, features),
    }
    if curve is None:
        return _linear(shared)
    if unused := tuple(name for name in unused if name not in curve.columns):
        shared["notes"] += (f"The formula does not use {listing(map(quoted, unused))}.",)
    model = CurveModel(**shared, curve=curve)
    terms.check_size(model.size, rows)
    _check_groups(model)
    return model


def _weights(rows: Rows) -> Array | None:
    spec, table = rows.spec, rows.table
    if not spec.weights:
        return None
    given = table.column(spec.weights).values[rows.kept]
    if spec.has_relative_sds:
        given = given / table.column(spec.target).values[rows.kept]
    return given**spec.weighting.power


def _curve(table: Table, spec: ModelSpec) -> Curve | None:
    if not spec.curve:
        if spec.fix or spec.bound:
            raise InputError(
                ModelSpec.advice("curve", "Only a curve's parameters can be fixed or bounded. Choose a curve")
            )
        return None
    for_lines = {
        "a degree": spec.degree > 1,
        "a setting for the intercept": not spec.intercept,
        "a feature's logarithm": set(spec.logged) - {spec.target},
        "a season": spec.season,
        "ridge": spec.ridge,
    }
    if given := [name for name, is_given in for_lines.items() if is_given]:
        raise InputError(f"A curve is all in its formula, so it cannot also take {listing(given)}.")
    text = curve_text(table, spec.curve, spec.features[0])
    with pointing_at(text):
        curve = Curve.of(text, table.names, spec.features[0], named_numbers(spec.fix), named_ranges(spec.bound))
    left = curve.formula.target
    if left in table.names and left not in (spec.target, "y"):
        raise InputError(f"The formula is for {quoted(left or '')}, but the target is {quoted(spec.target)}.")
    for column in map(table.column, curve.columns):
        if column.kind is Kind.TEXT:
            text = f"{quoted(column.name)} holds text, which a formula cannot compute with. Fit each level separately"
            raise InputError(ModelSpec.advice("by", text))
    return curve


def _linear(shared: dict[str, Any]) -> LinearModel:
    rows, target, inputs, weights = (shared[key] for key in ("rows", "target", "inputs", "weights"))
    spec = rows.spec
    every = terms.terms_of(spec, shared["features"], inputs)
    terms.check_size(len(every), rows)
    basis = Basis(target if spec.intercept else replace(target, centre=0.0), shared["features"], every)
    basis, data = terms.reduce(basis, inputs, shared["y"], weights, spec.ridge)
    penalty = terms.penalty(basis, data, inputs, weights, spec.ridge)

    dropped: dict[str, list[str]] = {}
    for term in every if len(basis.terms) < len(every) else ():
        if term not in basis.terms:
            if spec.by:
                _refuse_groups(
                    shared["features"][-1], inputs[-1], f"{quoted(term.name)} cannot be told from the other terms"
                )
            constant = np.ptp(inputs[term.feature]) == 0
            why = "constant" if constant else "redundant: determined by the earlier terms, to within rounding"
            dropped.setdefault(why, []).append(quoted(term.name))
    redundant = tuple(f"No coefficient for {listing(names, 20)} ({why})." for why, names in dropped.items())
    baselines = tuple(
        f"The baseline of {quoted(feature.name)} is {quoted(feature.column.levels[int(x.min())])}."
        for i, (feature, x) in enumerate(zip(basis.features, inputs, strict=True))
        if feature.is_category and all(term.level != x.min() for term in every if term.feature == i and not term.group)
    )
    own = {"features": basis.features, "warnings": redundant + shared["warnings"], "notes": shared["notes"] + baselines}
    factor = terms.penalised(data, penalty)
    return LinearModel(**shared | own, basis=basis, all_terms=every, data_factor=data, penalty=penalty, factor=factor)


def _check_groups(model: CurveModel) -> None:
    needed = len(model.curve.names)
    if model.spec.by and min(map(len, model.parts)) < needed:
        _refuse_groups(model.features[-1], model.inputs[-1], f"each needs {count(needed, 'row')}")


def _refuse_groups(by: Variable, codes: Array, why: str) -> None:
    levels, sizes = np.unique(codes.astype(int), return_counts=True)
    smallest = f"{quoted(by.column.levels[levels[sizes.argmin()]])}, has {count(int(sizes.min()), 'row')}"
    raise InputError(f"Not every level of {quoted(by.name)} can have its own fit: {why}. The smallest, {smallest}.")


def _features(rows: Rows) -> list[tuple[Variable, Array]]:
    table, spec = rows.table, rows.spec
    found = [_variable(table.column(name), rows, spec.degree) for name in spec.features]
    made: list[tuple[Column, str | None]] = []
    if spec.season:
        dates = [feature.column for feature, _ in found if feature.is_time]
        if not dates:
            raise InputError("A season needs a date among the features.")
        made.append((dates[0], spec.season))
    if spec.by:
        if len(np.unique(table.column(spec.by).values[rows.kept])) > MOST_GROUPS:
            raise InputError(
                f"{quoted(spec.by)} has more than {MOST_GROUPS} levels, which is the limit for separate fits."
            )
        made.append((table.column(spec.by), None))
    for source, season in made:
        column = as_category(source, season)
        found.append((Variable(column, made_from=source, season=season), column.values[rows.kept]))
    return found


def _check_columns(table: Table, spec: ModelSpec) -> None:
    if spec.target in (*spec.features, spec.by):
        raise InputError(f"{quoted(spec.target)} cannot be both the target and a feature.")
    for column in used_columns(table, spec):
        if column.doubt:
            raise InputError(column.doubt)
        needs_numbers = dict.fromkeys(spec.logged, "logged") | {spec.weights: "used for weights"}
        role = "the target" if column.name == spec.target else needs_numbers.get(column.name)
        if role and column.kind is not Kind.NUMBER:
            held = f"text such as {quoted(column.levels[0])}" if column.levels else "dates"
            text = (
                f"{quoted(column.name)} holds {held}, so it cannot be {role}. If it should hold numbers, set its type"
            )
            raise InputError(ReadOptions.advice("types", text, "COL=number"))


def _variable(column: Column, rows: Rows, degree: int) -> tuple[Variable, Array]:
    values = column.values[rows.kept]
    if column.kind is Kind.TEXT:
        return Variable(column), values
    extent = np.array([values.min(), values.max()] if len(rows.dropped) else column.extent)
    unit = rows.spec.time_unit or suited_time_unit(float(np.ptp(extent)) / MICROSECONDS_PER_DAY)
    variable = Variable(column, log=column.name in rows.spec.logged, origin=float(extent[0]), time_unit=unit)
    x = variable.encode(values)
    low, high = variable.encode(extent).tolist()
    size = max(abs(low), abs(high))
    if size and abs(math.log10(size)) * degree > _LARGEST_EXPONENT * (1 if degree == 1 else 2.5):
        raise InputError(
            f"{quoted(column.name)} has values near {number(size, 2)}, too {'large' if size > 1 else 'small'} "
            f"to compute with{f' at degree {degree}' if degree > 1 else ''}. Change its unit."
        )
    # A value from the data, so that a constant column centres to exactly zero.
    sample = np.sort(terms.sample_of(x))
    centre = float(sample[len(sample) // 2]) if degree == 1 else low + (high - low) / 2
    scale = 2.0 ** math.frexp((high - low) / 2)[1]  # a power of two divides without rounding
    return replace(variable, low=low, high=high, centre=centre, scale=scale), x


def _warnings(rows: Rows, variables: tuple[Variable, ...], data: tuple[Array, ...]) -> tuple[str, ...]:
    warnings = []
    if rows.counts.get("left out", 0) - len(rows.spec.excluded) > len(rows) + len(rows.held):
        warnings.append(f"Most rows were left out, and only {len(rows):,} are used. {rows.main_reason()}")
    for variable, values in zip(variables, data, strict=True):
        is_plain = variable.column.kind is Kind.NUMBER and not variable.log
        if is_plain and (code := likely_missing_code(values, variable.low, variable.high)):
            text = f"In {quoted(variable.name)}, {code:g} lies far from the other values and may mean “missing”."
            warnings.append(ReadOptions.advice("missing", f"{text} If so, list it as a missing code", f"{code:g}"))
    return tuple(warnings)


def _notes(rows: Rows, target: Variable, features: tuple[Variable, ...]) -> tuple[str, ...]:
    notes = [rows.summary(), *target.column.notes]
    for variable in features:
        column = variable.column
        notes += column.notes
        if variable.is_time:
            notes.append(
                f"{quoted(column.name)} is counted in {variable.time_unit}s from {column.spelled(variable.origin)}."
            )
    return (*filter(None, notes), *rows.table.notes)
