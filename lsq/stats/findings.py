"""Signs that a fit should not be trusted, each with what to do about it."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import special

from lsq.base import Array, Mask
from lsq.data.table import Kind
from lsq.messages import listing
from lsq.model.factor import absorb, row_blocks
from lsq.model.linear_model import as_linear
from lsq.model.model import Model
from lsq.solve.fit import Fit
from lsq.stats.influence import row_statistics, scatter, spare_rows
from lsq.wording import number, quoted

_FALSE_ALARMS = 0.01  # for each test
_TIME_NAME = re.compile(
    r"^t$|(?<![a-z])(time|timestamp|date|year|month|week|day|zeit|jahr)s?(?![a-z])|时间|日期|年份", re.IGNORECASE
)


@dataclass(frozen=True)
class Finding:
    kind: str
    what: str
    advice: str


Look = Finding | bool  # of a check: what it found, or else whether it could look


@dataclass(frozen=True)
class Findings:
    found: list[Finding]
    cleared: list[str]  # what was looked for and not found


def findings(fit: Fit) -> Findings:
    def look() -> Findings:
        outcomes = {"collinearity": _collinearity(fit.model)}
        if _has_residuals_to_test(fit):
            outcomes["curvature"] = curvature = _curvature(fit)
            # A missed curve also looks like unequal spread; mend it first.
            outcomes["unequal spread"] = not isinstance(curvature, Finding) and _unequal_spread(fit)
            outcomes["influential rows"] = _influence(fit)
            outcomes["autocorrelation"] = autocorrelation(fit)
        found = [outcome for outcome in outcomes.values() if isinstance(outcome, Finding)]
        return Findings(found, [name for name, outcome in outcomes.items() if outcome is True])

    return fit.once("findings", look)


def _has_residuals_to_test(fit: Fit) -> bool:
    return scatter(fit) > 0 and spare_rows(fit) > 2 and bool(row_statistics(fit).pulls.any())


def _fitted_scores(fit: Fit) -> Array:
    fitted = fit.model.y - fit.model.target.centre - fit.residuals
    scores: Array = (fitted - fitted.mean()) / (fitted.std() or 1)
    return scores


def _curvature(fit: Fit) -> Look:
    """Ramsey's RESET, widened: do squares and cubes of the fit, or squares of the features, explain more?"""
    model = fit.model
    numeric, rank = (
        [i for i, feature in enumerate(model.features) if not feature.is_category][:5],
        fit.linearised.rank,
    )
    if not numeric:
        return False
    scores, residuals = _fitted_scores(fit), row_statistics(fit).pulls
    # With one feature its own powers serve, even where the fitted line is flat.
    powers = [model.spec.degree + k for k in ((1, 2) if len(model.inputs) == 1 else (1,))]
    powers = powers if model.is_linear else [0, 1, *powers]
    width = rank + len(numeric) * len(powers) + 2 * (len(model.inputs) > 1) + 1
    factor: Array = np.zeros((width, width), order="F")
    for rows in row_blocks(len(scores), width, "Looking for curvature"):
        features = [(model.inputs[i][rows], model.features[i]) for i in numeric]
        added = [((x - f.centre) / f.scale) ** power for x, f in features for power in powers]
        added += [scores[rows] ** 2, scores[rows] ** 3] if len(model.inputs) > 1 else []
        block = np.column_stack([fit.linearised.white(rows), *added, residuals[rows]])
        factor = absorb(factor, np.asfortranarray(block * np.sqrt(model.shares(rows))[:, None]))
    own = slice(rank, -1)
    lengths = np.linalg.norm(factor[:, own], axis=0)
    directions, sizes, _ = np.linalg.svd(factor[own, own] / np.where(lengths > 0, lengths, 1))
    extra = int(np.sum(sizes > 1e-8))
    gained = float(np.sum((factor[own, -1] @ directions[:, :extra]) ** 2))
    total, spare = float(np.sum(factor[rank:, -1] ** 2)), len(scores) - rank - extra
    if not extra or spare < 1:
        return False
    if gained < 0.005 * total:
        return True
    if special.fdtrc(extra, spare, gained / extra / (max(total - gained, 1e-30 * total) / spare)) > _FALSE_ALARMS:
        return True
    return Finding(
        "curvature",
        "The residuals follow a curve, so the model misses the shape of the data.",
        "Choose another model in the sidebar, or take a logarithm.",
    )


def _unequal_spread(fit: Fit) -> Look:
    """Koenker's form of the Breusch-Pagan test, against the fitted values."""
    squares = row_statistics(fit).pulls ** 2 * fit.model.shares()
    squares, scores = squares / squares.max(), _fitted_scores(fit)
    if not scores.any():
        return False
    correlation = float(np.mean(squares * scores) / (squares.std() or np.inf))
    if special.chdtrc(1, len(squares) * correlation**2) > _FALSE_ALARMS or abs(correlation) < 0.05:
        return True
    return Finding(
        "unequal spread",
        f"The scatter {'grows' if correlation > 0 else 'shrinks'} with the fitted value, so ordinary errors mislead.",
        "Switch on robust errors, weight the rows, or take the logarithm of the target.",
    )


def _influence(fit: Fit) -> Look:
    model, rows = fit.model, row_statistics(fit)
    spare = spare_rows(fit)
    squares: Array = np.nan_to_num(rows.standardised**2)

    # Compare with Student's t for the residual that the row has when it is left out.
    def beyond(chance: float) -> Mask:
        t = float(special.stdtrit(spare - 1, chance / 2))
        # A robust spread already leaves an outlier out.
        return squares > (spare * t**2 / (spare - 1 + t**2) if fit.loss.quadratic else t**2)

    cooks = np.nan_to_num(rows.cooks)
    outlying = beyond(_FALSE_ALARMS / len(squares)) & ((cooks > 4 / len(squares)) | (not fit.loss.quadratic))
    pulling = (cooks > 1) & beyond(_FALSE_ALARMS)
    alone = rows.leverage > max(0.95, 3 * model.size / len(squares))
    flagged = np.flatnonzero(outlying | pulling | alone)
    if not len(flagged):
        return True
    flagged = flagged[np.argsort(-np.where(alone, np.inf, cooks)[flagged])]
    lines = model.rows.lines[flagged].tolist()
    subject = f"Line {lines[0]}" if len(lines) == 1 else f"Each of the lines {listing(lines)}"
    if alone[flagged[0]]:
        what = f"{subject} decides a coefficient almost alone, or lies far from the rest."
        return Finding("influential row", what, "Check it, and collect more rows near it: nothing else confirms it.")
    if not fit.loss.quadratic:
        what = f"{subject} lies far from the rest. The {fit.loss.label} loss limits its pull."
        return Finding("outlying row", what, "Check it for a slip.")
    return Finding(
        "influential row",
        f"{subject} lies far from the rest and pulls the fit (Cook's distance {number(cooks[flagged[0]], 2)}).",
        "Check it for a slip. Exclude it to see what changes, or try Huber's loss.",
    )


def _collinearity(model: Model) -> Look:
    if len(model.spec.features) < 2 or not model.is_linear or model.spec.by or model.spec.ridge:
        return False
    model = as_linear(model)
    # Powers and levels of one feature always overlap, so compare only what the other features explain.
    columns = model.factor[int(model.basis.intercept) : -1, :-1]
    inflation = {}
    for position, feature in enumerate(model.basis.features):
        own = [j for j, term in enumerate(model.basis.terms) if term.feature == position]
        if own:
            alone = np.linalg.pinv(columns[:, own] / np.linalg.norm(columns[:, own], axis=0))[0]
            together = model.whitening[own[0]] * np.linalg.norm(columns[:, own[0]])
            inflation[feature.name] = float(together @ together / (alone @ alone))
    names = [name for name, value in inflation.items() if value > 10]
    if not names:
        return len(model.basis.terms) == len(model.all_terms)  # a redundant term has its own warning
    return Finding(
        "collinearity",
        f"{listing(map(quoted, names))} can be nearly predicted from the other features "
        f"(VIF up to {number(max(inflation.values()), 3)}), so the separate coefficients are unstable.",
        "Drop or combine one of them. Predictions within the data are not harmed.",
    )


def _times(model: Model) -> Array | None:
    table = model.rows.table
    for column in [*(feature.column for feature in model.features), *table.columns]:
        named = column.kind is Kind.NUMBER and _TIME_NAME.search(column.name)
        if (column.kind is Kind.DATE or named) and column.name != model.spec.target:
            times = column.values[model.rows.kept]
            changes = np.diff(times)
            in_order = np.all(changes >= 0) or np.all(changes <= 0)
            if np.isfinite(times).all() and changes.any() and (in_order or column.kind is Kind.DATE):
                return times
    return None


def autocorrelation(fit: Fit) -> Look:
    """Lag-one correlation of the residuals, in time order, when the table has a time."""
    model = fit.model
    times, size = _times(model), len(model.y)
    if times is None or size < 8 or not _has_residuals_to_test(fit):
        return False
    errors = (row_statistics(fit).pulls * np.sqrt(model.shares()))[np.argsort(times, kind="stable")]
    correlation = float(errors[1:] @ errors[:-1] / (errors @ errors))
    # Fitting a trend biases the correlation down by about two rows' worth.
    if correlation < 0.1 or special.ndtr(-(correlation + 2 / size) * np.sqrt(size)) > _FALSE_ALARMS:
        return True
    can_add_season = model.is_linear and not model.spec.season and any(own.is_time for own in model.features)
    season = "If they repeat, choose a season in the sidebar. " if can_add_season else ""
    return Finding(
        "autocorrelation",
        f"Residuals that are next to each other in time are alike (correlation {number(correlation, 2)}), "
        "so the errors and intervals are too narrow.",
        f"Treat them as optimistic. {season}Averaging over longer periods may help.",
    )
