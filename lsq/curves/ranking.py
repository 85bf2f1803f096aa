"""Which named curve suits the data best, by AICc."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from lsq import progress
from lsq.base import Array, InputError
from lsq.curves.curve import Curve
from lsq.curves.named import NAMED_CURVES, origin_for
from lsq.curves.points import Points
from lsq.curves.search import search
from lsq.curves.solution import Solution

# Each of these is another curve under other names, so only one of a pair is listed: the decay, if it decays.
_GROWTH_OF_DECAY = {"decay": "exponential", "decay-offset": "exponential-offset"}


@dataclass(frozen=True, eq=False)
class Ranked:
    key: str
    # Its `formula.text` is what to adopt: it may measure x from the first row.
    curve: Curve
    solution: Solution
    aicc: float


def aicc(rss: float, rows: int, parameters: int) -> float:
    """Up to a constant that is the same for every model of these rows. The scatter counts as a parameter."""
    size = parameters + 1
    if rows <= size + 1:
        return math.inf
    return rows * math.log(max(rss / rows, 1e-300)) + 2 * size + 2 * size * (size + 1) / (rows - size - 1)


def rank_curves(
    x: Array, y: Array, weights: Array | None = None, columns: Collection[str] = (), feature: str = "x"
) -> list[Ranked]:
    """The named curves that suit x, lowest AICc first. Those that reach no minimum come last."""
    points = Points.of([x], y, weights)
    ranked = {}
    for done, (key, named) in enumerate(NAMED_CURVES.items()):
        progress.report("Trying the named curves", done / len(NAMED_CURVES))
        if named.objection(points.inputs[0]) or len(points) <= len(named.formula.parameters) + 2:
            continue
        with suppress(InputError):
            curve = named.curve(columns, feature, origin=origin_for(points.inputs[0]))
            solution = search(curve, points, most_others=0).best
            # Exact fits differ only in their rounding, so the simpler one should win.
            rss = max(solution.rss, (1e-13 * points.size) ** 2)
            ranked[key] = Ranked(key, curve, solution, aicc(rss, len(points), len(curve.names)))
    for decay, growth in _GROWTH_OF_DECAY.items():
        if decay in ranked and growth in ranked:
            rate = ranked[growth].solution.theta[1]
            del ranked[growth if rate < 0 else decay]
    return sorted(ranked.values(), key=lambda entry: (not entry.solution.diagnosis.at_minimum, entry.aicc))
