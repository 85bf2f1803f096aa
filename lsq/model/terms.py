"""The terms of a linear model, and their factor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from lsq.base import MAX_DESIGN_CELLS, MAX_TERMS, Array, InputError
from lsq.model.basis import INTERCEPT, Basis, Term, power_name
from lsq.model.factor import absorb, drop_redundant, factorise, positive, row_blocks
from lsq.model.rows import Rows
from lsq.model.spec import ModelSpec
from lsq.model.variable import Variable
from lsq.wording import count, quoted


def sample_of(x: Array) -> Array:
    return x[:: len(x) // 1000 + 1]


def levels_of(feature: Variable, x: Array) -> list[int]:
    column, levels = feature.column, np.flatnonzero(np.bincount(x.astype(int))).tolist()
    if not feature.season and (len(levels) == len(x) > 1 or len(levels) > max(20, len(x) / 2)):
        raise InputError(
            f"{quoted(column.name)} has {len(levels):,} different texts in {count(len(x), 'row')}, such as "
            f"{quoted(column.levels[levels[0]])}: these look like identifiers, not categories. Choose another column."
        )
    return list(levels)


def terms_of(spec: ModelSpec, features: Sequence[Variable], inputs: Sequence[Array]) -> tuple[Term, ...]:
    terms = [INTERCEPT] if spec.intercept else []
    has_baseline = spec.intercept
    for i, feature in enumerate(features[:-1] if spec.by else features):
        if not feature.is_category:
            terms += [Term(power_name(feature.name, k), i, k) for k in range(1, spec.degree + 1)]
            continue
        # Without an intercept, the first category keeps all its levels in its place.
        levels = levels_of(feature, inputs[i])
        own = levels[1:] if has_baseline and len(levels) > 1 else levels
        terms += [Term(f"{feature.name}[{feature.column.levels[level]}]", i, level=level) for level in own]
        has_baseline = True
    if not spec.by:
        return tuple(terms)
    # Each later level has every term again, as its difference from the first.
    by, shared = features[-1], list(terms)
    for level in levels_of(by, inputs[-1])[1:]:
        label, group = f"{by.name}[{by.column.levels[level]}]", (len(features) - 1, level)
        terms += [replace(term, name=f"{term.name}:{label}" if term.power else label, group=group) for term in shared]
    return tuple(terms)


def check_size(terms: int, rows: Rows) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"The model has {terms:,} terms; the limit is {MAX_TERMS}.")
    if terms * len(rows) > MAX_DESIGN_CELLS:
        raise InputError(f"{len(rows):,} rows by {terms} terms is over the limit of {MAX_DESIGN_CELLS:,} cells.")
    if len(rows) < terms and not rows.spec.ridge:
        raise InputError(
            f"The model has {terms} coefficients but only {count(len(rows), 'usable row')}, so no single fit "
            f"is best. Add rows or use fewer terms. {rows.summary()}".strip()
        )


def reduce(basis: Basis, inputs: Sequence[Array], y: Array, weights: Array | None, ridge: float) -> tuple[Basis, Array]:
    """The basis without its redundant terms, and the factor of the data in it. Ridge makes only constants redundant."""
    terms, data = basis.terms, factorise(basis, inputs, y, weights)
    factor, kept = drop_redundant(
        penalised(data, penalty(basis, data, inputs, weights, ridge)), _rounding(basis, inputs)
    )
    if not kept:
        raise InputError("Every feature is zero in every row, so there is nothing to fit.")
    # A centred power contains every lower one, so it cannot stand without them.
    gapped = {terms[j].feature for j in kept if terms[j].power > 1 and j - 1 not in kept}
    features = tuple(replace(own, centre=0.0) if i in gapped else own for i, own in enumerate(basis.features))
    basis = replace(basis, features=features, terms=tuple(terms[j] for j in kept))
    if gapped or (ridge and len(kept) < len(terms)):
        return basis, factorise(basis, inputs, y, weights)
    return basis, data if ridge else factor


def term_spreads(basis: Basis, data: Array, inputs: Sequence[Array], weights: Array | None) -> Array:
    """The standard deviation of each term in the file's units, as scikit-learn's StandardScaler takes it."""
    raw = solve_triangular(basis.expansion, data[:, :-1].T, trans="T").T
    if basis.intercept:
        return np.asarray(np.linalg.norm(raw[1:], axis=0))
    shares = np.ones(len(inputs[0])) if weights is None else weights
    blocks = row_blocks(len(shares), len(basis.terms), "Standardising the terms")
    totals = sum(shares[rows] @ basis.design([x[rows] for x in inputs]) for rows in blocks)
    means = solve_triangular(basis.expansion, totals / shares.sum(), trans="T")
    return np.asarray(np.sqrt(np.maximum(np.sum(raw**2, axis=0) - means**2, 0)))


def penalty(basis: Basis, data: Array, inputs: Sequence[Array], weights: Array | None, ridge: float) -> Array:
    if not ridge:
        return np.zeros((0, len(basis.terms)))
    total = len(inputs[0]) if weights is None else weights.sum()
    rows: Array = np.sqrt(ridge / total) * term_spreads(basis, data, inputs, weights)[:, None] * basis.expansion
    return rows


def penalised(data: Array, penalty: Array) -> Array:
    """A penalty acts as more rows, whose target is zero."""
    if not len(penalty):
        return data
    return positive(absorb(np.array(data, order="F"), np.asfortranarray(np.pad(penalty, ((0, 0), (0, 1))))))


def _rounding(basis: Basis, inputs: Sequence[Array]) -> Array:
    """Spreadsheets keep 15 digits of a value, and centring leaves that error beside a smaller spread."""
    rounding = np.full(len(basis.terms), 1e-13)
    for j, term in enumerate(basis.terms):
        if term.feature is not None and term.level is None and basis.intercept:
            feature = basis.features[term.feature]
            size = max(abs(feature.low), abs(feature.high))
            is_exact = size < 2**53 and not np.any(sample_of(inputs[term.feature]) % 1)
            if feature.high > feature.low and not is_exact:
                rounding[j] += 2e-14 * term.power * size / (feature.high - feature.low)
    return rounding
