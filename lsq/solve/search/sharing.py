"""A fit of many groups with no start, or with part of one. The groups may share some parameters."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from lsq.base import Array, InputError, Mask
from lsq.messages import message_of
from lsq.model.curve import Curve
from lsq.solve.search.diagnosis import Convergence
from lsq.solve.search.group_diagnosis import holding_shared
from lsq.solve.search.group_search import search_independent
from lsq.solve.search.grouped_points import GroupedPoints
from lsq.solve.search.grouped_solution import GroupedSolution, minimise_groups, refusals_of_rows, unrefused
from lsq.solve.search.marquardt import MOST_STEPS
from lsq.solve.search.multistart import search
from lsq.solve.search.points import Points

# Above this many rows, no passes are spent on finishing the other minima, which are only for show.
_MANY_ROWS = 20_000
# The shared parameters' first values come from at most this many groups.
_VOTERS = 60


@np.errstate(all="ignore")
def search_groups(
    curve: Curve,
    rows: GroupedPoints,
    shared: Mask,
    start: Mapping[str, float] | None = None,
    most_steps: int = MOST_STEPS,
) -> GroupedSolution:
    """Return the best fit found for each group. With a `start`, every group's path begins at those values.

    A group that cannot be fitted is refused in its diagnosis, unless it is the only one, which raises an InputError.
    """
    if len(rows) == 1:
        minima = search(
            curve, rows[0], start, most_others=6 if rows.counts[0] <= _MANY_ROWS else 0, most_steps=most_steps
        )
        return GroupedSolution.of_one(minima.best, minima.others)
    curve.check_start(start or {})
    refusals = refusals_of_rows(curve, rows, shared)
    rows = rows.take(unrefused(len(rows), refusals)) if refusals else rows
    if not len(rows):
        found = GroupedSolution.empty(len(shared))
    elif start:
        found = _from_start(curve, rows, shared, start, most_steps)
    elif shared.any():
        found = _search_sharing(curve, rows, shared, most_steps)
    else:
        found = search_independent(curve, rows, most_steps)
    return found.with_refused(refusals)


def _from_start(
    curve: Curve, rows: GroupedPoints, shared: Mask, start: Mapping[str, float], most_steps: int
) -> GroupedSolution:
    """Complete the start with the values that best suit it, or with those of the best fit of all if that ends lower."""
    given = np.isin(curve.names, list(start))
    starts = np.tile([float(start.get(name, np.nan)) for name in curve.names], (len(rows), 1))
    if given.all():
        return _minimise(curve, rows, shared, starts, most_steps)
    other_starts = np.where(given, starts, _search(curve, rows, shared, most_steps).thetas)
    starts[:, ~given] = _search(curve.holding(start), rows, shared[~given], most_steps).thetas
    first, other = (_minimise(curve, rows, shared, thetas, most_steps) for thetas in (starts, other_starts))
    if shared.any():
        return other if _is_better(other, first) else first
    lower = (other.rss < first.rss * (1 - 1e-8)) | np.isnan(first.rss)
    return (
        _minimise(curve, rows, shared, np.where(lower[:, None], other_starts, starts), most_steps)
        if lower.any()
        else first
    )


def _search_sharing(curve: Curve, rows: GroupedPoints, shared: Mask, most_steps: int) -> GroupedSolution:
    """Try a few values for the shared parameters on some groups, then search all the groups' own with the best."""
    largest = np.argsort(-np.minimum(rows.counts, 2 * len(shared)), kind="stable")
    voters = rows.take(np.sort(largest[:_VOTERS]))
    best = None
    for theta in _shared_values(curve, voters, most_steps):
        found = _fit_around(curve, voters, shared, theta, most_steps)
        best = found if best is None or _is_better(found, best) else best
    if best is None:
        return search_independent(curve, rows, most_steps)
    if np.isnan(best.rss).all() and len(voters) == len(rows):
        return best
    # With the shared parameters nearer their answer, a group may find a better valley for its own.
    again = _fit_around(curve, rows, shared, best.thetas[np.isfinite(best.rss).argmax()], most_steps)
    return again if len(voters) < len(rows) or _is_better(again, best) else best


def _shared_values(curve: Curve, rows: GroupedPoints, most_steps: int) -> list[Array]:
    """Return the parameters of a single curve through all the groups, and the median of their separate fits."""
    candidates = []
    with suppress(InputError):
        candidates.append(search(curve, Points.joined([rows[g] for g in range(len(rows))]), most_others=0).best.theta)
    alone = _search(curve, rows, np.zeros(len(curve.names), dtype=bool), most_steps)
    converged = np.array([one.outcome is Convergence.CONVERGED for one in alone.diagnoses])
    if len(thetas := alone.thetas[converged if converged.any() else np.isfinite(alone.rss)]):
        candidates.append(np.quantile(thetas, 0.5, axis=0, method="nearest"))
    return candidates


def _fit_around(curve: Curve, rows: GroupedPoints, shared: Mask, theta: Array, most_steps: int) -> GroupedSolution:
    """Search each group's own parameters with the shared ones held at theta, then free them all."""
    starts = np.tile(theta, (len(rows), 1))
    if not shared.all():
        starts[:, ~shared] = search_independent(holding_shared(curve, shared, theta), rows, most_steps).thetas
    return _minimise(curve, rows, shared, starts, most_steps)


def _is_better(one: GroupedSolution, other: GroupedSolution) -> bool:
    """Return whether the first fits more of the groups, or as many with a lower total."""
    return (np.isnan(one.rss).sum(), np.nansum(one.rss)) < (
        np.isnan(other.rss).sum(),
        np.nansum(other.rss) * (1 - 1e-8),
    )


def _search(curve: Curve, rows: GroupedPoints, shared: Mask, most_steps: int) -> GroupedSolution:
    try:
        return search_groups(curve, rows, shared, None, most_steps)
    except InputError as error:
        return GroupedSolution.empty(len(shared)).with_refused({0: message_of(error)})


def _minimise(curve: Curve, rows: GroupedPoints, shared: Mask, starts: Array, most_steps: int) -> GroupedSolution:
    try:
        return minimise_groups(curve, rows, shared, starts, most_steps)
    except InputError as error:
        return GroupedSolution.empty(len(shared)).with_refused({0: message_of(error)})
