"""Table + Model -> Problem, with every refusal that needs a look at the data."""

import math
from dataclasses import replace

import numpy as np

from lsq.base import MAX_DESIGN_CELLS, MAX_TERMS, Array, InputError
from lsq.data.numbers import likely_missing_code
from lsq.data.table import Column, Kind, ReadOptions, Table
from lsq.model.basis import INTERCEPT, Basis, Term, Variable, power_name
from lsq.model.factor import drop_redundant, factorise
from lsq.model.problem import Problem
from lsq.model.rows import Rows, select_rows, used_columns
from lsq.model.spec import Model
from lsq.wording import count, listing, number, quoted

_LARGEST_EXPONENT = 100


def build_problem(table: Table, model: Model) -> Problem:
    _check_columns(table, model)
    rows = select_rows(table, model)
    if not len(rows):
        raise InputError(f"No row can be used. {rows.summary()}")
    target, y = _variable(table.column(model.target), rows, 1)
    pairs = [_variable(table.column(name), rows, model.degree) for name in model.features]
    features, inputs = tuple(feature for feature, _ in pairs), tuple(x for _, x in pairs)
    terms = _terms(model, features, inputs)
    _check_size(len(terms), rows)
    weights = None
    if model.weights:
        weights = table.column(model.weights).values[rows.kept] ** model.weighting.power

    basis = Basis(target if model.intercept else replace(target, centre=0.0), features, terms)
    factor, kept = drop_redundant(factorise(basis, inputs, y, weights), _rounding(basis, inputs))
    if gapped := _features_with_gaps(terms, kept):
        # A centred power contains every lower one, so it cannot stand without them.
        uncentred = tuple(replace(f, centre=0.0) if i in gapped else f for i, f in enumerate(features))
        basis = replace(basis, features=uncentred, terms=tuple(terms[j] for j in kept))
        factor = factorise(basis, inputs, y, weights)
    if not kept:
        raise InputError("Every feature is zero in every row, so there is nothing to fit.")
    basis = replace(basis, terms=tuple(terms[j] for j in kept))
    return Problem(
        rows,
        basis,
        terms,
        inputs,
        y,
        weights,
        factor,
        _warnings(rows, basis, terms, (y, *inputs)),
        _notes(rows, basis, terms, inputs),
    )


def _check_columns(table: Table, model: Model) -> None:
    if not model.features:
        raise InputError("Choose at least one feature.")
    if model.target in model.features:
        raise InputError(f"{quoted(model.target)} cannot be both the target and a feature.")
    for column in used_columns(table, model):
        if column.doubt:
            raise InputError(column.doubt)
        needs_numbers = dict.fromkeys(model.logged, "logged") | {model.weights: "used for weights"}
        role = "the target" if column.name == model.target else needs_numbers.get(column.name)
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
    variable = Variable(column, log=column.name in rows.model.logged, origin=float(extent[0]))
    x = variable.encode(values)
    low, high = variable.encode(extent).tolist()
    size = max(abs(low), abs(high))
    if size and abs(math.log10(size)) * degree > _LARGEST_EXPONENT * (1 if degree == 1 else 2.5):
        raise InputError(
            f"{quoted(column.name)} has values near {number(size, 2)}, too {'large' if size > 1 else 'small'} "
            f"to compute with{f' at degree {degree}' if degree > 1 else ''}. Change its unit."
        )
    # A value from the data, so that a constant column centres to exactly zero.
    sample = np.sort(_sample(x))
    centre = float(sample[len(sample) // 2]) if degree == 1 else low + (high - low) / 2
    scale = 2.0 ** math.frexp((high - low) / 2)[1]  # a power of two divides without rounding
    return replace(variable, low=low, high=high, centre=centre, scale=scale), x


def _sample(x: Array) -> Array:
    return x[:: len(x) // 1000 + 1]


def _terms(model: Model, features: tuple[Variable, ...], inputs: tuple[Array, ...]) -> tuple[Term, ...]:
    terms = [INTERCEPT] if model.intercept else []
    has_baseline = model.intercept
    for i, (feature, x) in enumerate(zip(features, inputs, strict=True)):
        column = feature.column
        if column.kind is not Kind.TEXT:
            terms += [Term(power_name(feature.name, k), i, k) for k in range(1, model.degree + 1)]
            continue
        levels = np.flatnonzero(np.bincount(x.astype(int))).tolist()
        if len(levels) == len(x) > 1 or len(levels) > max(20, len(x) / 2):
            raise InputError(
                f"{quoted(column.name)} has {len(levels):,} different texts in {count(len(x), 'row')}, such as "
                f"{quoted(column.levels[levels[0]])}: these look like identifiers, not categories. "
                "Choose another feature."
            )
        # Without an intercept, the first text column keeps all its levels in its place.
        own = levels[1:] if has_baseline and len(levels) > 1 else levels
        terms += [Term(f"{column.name}[{column.levels[level]}]", i, level=level) for level in own]
        has_baseline = True
    return tuple(terms)


def _check_size(terms: int, rows: Rows) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"The model has {terms:,} terms; the limit is {MAX_TERMS}.")
    if terms * len(rows) > MAX_DESIGN_CELLS:
        raise InputError(f"{len(rows):,} rows by {terms} terms is over the limit of {MAX_DESIGN_CELLS:,} cells.")
    if len(rows) < terms:
        raise InputError(
            f"The model has {terms} coefficients but only {count(len(rows), 'usable row')}, so no single fit "
            f"is best. Add rows or use fewer terms. {rows.summary() if rows.left_out_count else ''}".strip()
        )


def _rounding(basis: Basis, inputs: tuple[Array, ...]) -> Array:
    """Spreadsheets keep 15 digits of a value, and centring leaves that error beside a smaller spread."""
    rounding = np.full(len(basis.terms), 1e-13)
    for j, term in enumerate(basis.terms):
        if term.feature is not None and term.level is None and basis.intercept:
            feature = basis.features[term.feature]
            size = max(abs(feature.low), abs(feature.high))
            is_exact = size < 2**53 and not np.any(_sample(inputs[term.feature]) % 1)
            if feature.high > feature.low and not is_exact:
                rounding[j] += 2e-14 * term.power * size / (feature.high - feature.low)
    return rounding


def _features_with_gaps(terms: tuple[Term, ...], kept: list[int]) -> set[int | None]:
    return {terms[j].feature for j in kept if terms[j].power > 1 and j - 1 not in kept}


def _warnings(rows: Rows, basis: Basis, terms: tuple[Term, ...], data: tuple[Array, ...]) -> tuple[str, ...]:
    dropped: dict[str, list[str]] = {}
    for term in terms:
        if term.feature is not None and term not in basis.terms:
            constant = np.ptp(data[1 + term.feature]) == 0
            why = "constant" if constant else "redundant: determined by the earlier terms, to within rounding"
            dropped.setdefault(why, []).append(quoted(term.name))
    warnings = [f"No coefficient for {listing(names, 20)} ({why})." for why, names in dropped.items()]
    if rows.left_out_count - len(rows.model.excluded) > len(rows):
        warnings.append(f"Most rows were left out, and only {len(rows):,} are used. {rows.main_reason()}")
    for variable, values in zip((basis.target, *basis.features), data, strict=True):
        is_plain = variable.column.kind is Kind.NUMBER and not variable.log
        if is_plain and (code := likely_missing_code(values, variable.low, variable.high)):
            text = f"In {quoted(variable.name)}, {code:g} lies far from the other values and may mean “missing”."
            warnings.append(ReadOptions.advice("missing", f"{text} If so, list it as a missing code", f"{code:g}"))
    return tuple(warnings)


def _notes(rows: Rows, basis: Basis, terms: tuple[Term, ...], inputs: tuple[Array, ...]) -> tuple[str, ...]:
    notes = [rows.summary()] if rows.left_out_count else []
    notes += basis.target.column.notes
    for position, (variable, values) in enumerate(zip(basis.features, inputs, strict=True)):
        column = variable.column
        notes += column.notes
        if column.kind is Kind.DATE:
            notes.append(f"{quoted(column.name)} is counted in days from {column.spelled(variable.origin)}.")
        elif column.kind is Kind.TEXT:
            first = int(values.min())
            if all(t.level != first for t in terms if t.feature == position):
                notes.append(f"The baseline of {quoted(column.name)} is {quoted(column.levels[first])}.")
    return (*notes, *rows.table.notes)
