"""A fit with no start, or with part of one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lsq.base import Array, InputError, Mask
from lsq.model.curve import Curve
from lsq.solve.search.exploring import distinct, explore
from lsq.solve.search.finishing import finish, is_stray, ranked
from lsq.solve.search.guesses import Guesser
from lsq.solve.search.natural import Symmetries
from lsq.solve.search.points import Points
from lsq.solve.search.projection import Filter, descend
from lsq.solve.search.solution import Solution, check_rows, levenberg_marquardt, undefined_rows
from lsq.solve.search.waves import Wave, waves
from lsq.wording import count

_SEARCHED_ROWS = 300
_COMPARED_ROWS = 4_000
_FINALISTS = 8


@dataclass(frozen=True, eq=False)
class Minima:
    best: Solution
    # The other local minima met on the way, lowest first. There may be more that the search did not meet.
    others: tuple[Solution, ...] = ()


@np.errstate(all="ignore")
def search(
    curve: Curve, points: Points, start: Mapping[str, float] | None = None, *, most_others: int = 6, seed: int = 0
) -> Minima:
    """With a `start` for some or all parameters, `best` is the fit whose path begins at those values."""
    check_rows(curve, points)
    if start:
        return Minima(_from_start(curve, points, start, seed))
    rng = np.random.default_rng(seed)
    compared = points.sample(_COMPARED_ROWS, rng)
    searched = compared.sample(_SEARCHED_ROWS, rng)
    periodic = waves(curve, points)
    allowed = _unaliased(curve, periodic)
    # A sample can miss the few rows on which most candidates are undefined, and those tend to be at the ends.
    if searched is not points:
        allowed = _defined_at_ends(curve, points, allowed)
    guesser = Guesser(curve, searched, periodic, rng)
    ends, rss = descend(curve, searched, explore(guesser, allowed)[: 2 * _FINALISTS], 60, allowed)
    finalists = ends[distinct(rss, 1e-7)][:_FINALISTS]
    if searched is not points:
        ends, rss = descend(curve, compared, finalists, 30, allowed)
        order = distinct(rss, 1e-7)
        finalists = ends[[j for j in order if j == order[0] or not is_stray(curve, compared, ends[j], rss[order[0]])]]
    symmetries = Symmetries(curve, searched, periodic)

    def finished(rows: Points, thetas: list[Array]) -> list[Solution]:
        solutions = [solution for theta in thetas if (solution := finish(curve, rows, theta, symmetries))]
        unaliased = [solution for solution in solutions if allowed(solution.theta[None])[0]]
        return ranked(unaliased or solutions, rows) if solutions else []

    found = finished(compared, list(finalists[: most_others + 3]))
    # Each larger set of rows starts nearer its minimum, which saves passes over the largest.
    if len(points) > 25 * _COMPARED_ROWS:
        found = finished(points.sample(len(points) // 20, rng), _contenders(found, most_others))
    if compared is not points:
        found = finished(points, _contenders(found, most_others))
    if not found:
        raise _undefined(curve, points, guesser)
    return Minima(found[0], tuple(found[1 : 1 + most_others]))


def _contenders(found: list[Solution], most_others: int) -> list[Array]:
    """As many as are wanted, and one more if it is close enough for other rows to put it first."""
    close = [solution for solution in found[most_others + 1 : most_others + 2] if solution.rss < 1.5 * found[0].rss]
    return [solution.theta for solution in (*found[: most_others + 1], *close)]


def _unaliased(curve: Curve, periodic: list[Wave]) -> Filter:
    """A bound on a frequency is taken as the user's word on which alias is meant."""
    limited = [wave for wave in periodic if not _is_bounded_away(curve, wave)]

    def allowed(thetas: Array) -> Mask:
        slow = np.ones(len(thetas), dtype=bool)
        for wave in limited:
            slow &= wave.rates(thetas) <= wave.fastest * (1 + 1e-9)
        return slow

    return allowed


def _is_bounded_away(curve: Curve, wave: Wave) -> bool:
    """Whether the bounds allow none but rates that are too fast for the rows."""
    corners = np.clip([curve.lower, curve.upper, np.zeros(len(curve.names))], curve.lower, curve.upper)
    return bool((wave.rates(corners) > wave.fastest).all())


def _defined_at_ends(curve: Curve, points: Points, allowed: Filter) -> Filter:
    ends = points.take(np.array([row for column in points.inputs for row in (column.argmin(), column.argmax())]))
    return lambda thetas: allowed(thetas) & np.isfinite(curve.predict(thetas, ends.inputs)).all(axis=1)


def _from_start(curve: Curve, points: Points, start: Mapping[str, float], seed: int) -> Solution:
    """The missing values are those that best suit the given ones, or else those of the best fit of all."""
    curve.check_start(start)
    if len(start) == len(curve.names):
        return levenberg_marquardt(curve, points, np.array([start[name] for name in curve.names]))

    def completed_by(completing: Curve) -> Solution:
        values = completing.values(search(completing, points, most_others=0, seed=seed).best.theta) | dict(start)
        return levenberg_marquardt(curve, points, np.array([values[name] for name in curve.names]))

    solution = completed_by(curve.holding(start))
    with suppress(InputError):
        other = completed_by(curve)
        if other.rss < solution.rss * (1 - 1e-8):
            return other
    return solution


def _undefined(curve: Curve, points: Points, guesser: Guesser) -> InputError:
    rows = min(undefined_rows(curve, points, theta) for theta in guesser.draw(20))
    if not rows:
        return InputError("No values were found at which the formula can be fitted. Give a start.")
    return InputError(
        f"The formula is undefined on {count(rows, 'row')} for all the values tried. "
        "Look for a division by zero, or a logarithm, root or power of a number that is not positive."
    )
