"""What a chart shows of the rows, bounded whatever their number."""

from itertools import pairwise

import numpy as np

from lsq.base import Array, Indices
from lsq.data.table import Kind
from lsq.model.basis import Variable
from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares

MOST_POINTS = 1_000


def with_extremes(series: list[Array], most: int) -> Indices:
    """A random sample of rows, plus the lowest and highest of each series."""
    rows = len(series[0])
    if rows <= most:
        return np.arange(rows)
    each = max(most // (20 * len(series)), 1)
    picks = [np.random.default_rng(0).choice(rows, most - 2 * each * len(series), replace=False)]
    for values in series:
        # One extreme for each stretch of rows costs a pass; a partition would cost ten.
        for start, stop in pairwise(np.linspace(0, rows, each + 1).astype(int)):
            part = values[start:stop]
            picks.append(start + np.array([part.argmin(), part.argmax()]))
    return np.unique(np.concatenate(picks))


def shown_rows(problem: Problem, most: int = MOST_POINTS) -> Indices:
    def choose() -> Indices:
        return with_extremes([problem.y, problem.inputs[0], problem.residuals(least_squares(problem)[0])], most)

    return problem.once(("shown rows", most), choose)


def sample_note(shown: int, rows: int) -> str:
    return f"sample of {shown:,} rows, extremes kept" if shown < rows else ""


def curve_feature(problem: Problem) -> Variable | None:
    """The feature to draw the fit against, if there is just one and it has an axis."""
    features = problem.basis.features
    return features[0] if len(features) == 1 and features[0].column.kind is not Kind.TEXT else None


def curve_inputs(feature: Variable, also: Array | None = None) -> Array:
    """Encoded positions across the data, and across `also`."""
    known = np.array([feature.low, feature.high, *([] if also is None else also[np.isfinite(also)])])
    margin = 0.03 * (np.ptp(known) or abs(feature.low) or 1)
    return np.linspace(known.min() - margin, known.max() + margin, 120)
