"""What a ready line-up shows, said only if the race has just shown it."""

from collections.abc import Callable

import numpy as np

from lsq.solve.fit import Status
from lsq.teach.race import Lineup, Runner
from lsq.wording import count, number

Runners = dict[str, Runner]


def lesson(lineup: Lineup, runners: list[Runner]) -> tuple[bool, str]:
    """Whether it shows, and the lesson or else why not."""
    if lineup is Lineup.OWN:
        return True, ""
    if runners[0].excess(0) <= 1e-12 * runners[0].fit.model.magnitude ** 2:
        return False, "The start is already at the minimum, so there is nothing to race for."
    return _LESSONS[lineup]({runner.name: runner for runner in runners})


def _is_ahead(one: Runner, other: Runner) -> bool:
    return one.passes_to_arrive() < other.passes_to_arrive()


def _narrowness(runner: Runner) -> float:
    """How many times longer than wide the rings are."""
    steepest, flattest = runner.fit.descent[0].cost.curvatures[[0, -1]]
    return float(np.sqrt(steepest / flattest))


def _swings(runner: Runner) -> bool:
    """Whether it stays in the valley, and turns back across it at most steps."""
    moves = np.diff(runner.fit.descent[1].parameters, axis=0)
    if runner.fit.status is Status.DIVERGED or len(moves) < 2:
        return False
    return bool(np.mean(np.sum(moves[1:] * moves[:-1], axis=1) < 0) > 0.5)


def _rates(runs: Runners) -> tuple[bool, str]:
    behind = [name for name in ("too slow", "oscillating") if not _is_ahead(runs["right"], runs[name])]
    if not _swings(runs["oscillating"]):
        behind.append("oscillating")
    if not behind and runs["diverging"].fit.status is Status.DIVERGED:
        return True, "A low rate crawls, one near the limit swings from side to side, and one past it flies off."
    if runs["right"].fit.model.is_linear:
        return False, f"From this start, “{(behind or ['diverging'])[0]}” keeps up: there is little to swing across."
    return (
        False,
        "A curve's steepness changes on the way, so its rates have no sharp limit and these names are rough.",
    )


def _scaling(runs: Runners) -> tuple[bool, str]:
    raw, scaled = (number(_narrowness(runs[name]), 2) for name in ("raw", "scaled"))
    if _is_ahead(runs["scaled"], runs["raw"]) and _narrowness(runs["raw"]) > 1.2 * _narrowness(runs["scaled"]):
        return (
            True,
            f"Scaling rounds the valley, from {raw} times as long as it is wide to {scaled}, so descent is quicker.",
        )
    return (
        False,
        f"Scaling gains little here: raw, the valley is {raw} times as long as it is wide, and scaled, {scaled}.",
    )


def _batches(runs: Runners) -> tuple[bool, str]:
    batch, single = runs["batch"], runs["stochastic"]
    costs, rows = single.fit.descent[1].losses, single.fit.rows_used
    if single.excess(1) >= batch.excess(1):
        return False, f"With {count(rows, 'row')} and this start, single rows gain nothing in the first pass."
    if not np.any(np.diff(costs[len(costs) // 2 :]) > 1e-9 * costs[0]):
        return (
            False,
            "Single rows get further in one pass, but show no jitter: the rows still agree on the way down.",
        )
    return (
        True,
        "Single rows take many steps in each pass, so they get further at first; then they keep jittering.",
    )


def _optimizers(runs: Runners) -> tuple[bool, str]:
    shape, momentum = number(_narrowness(runs["plain"]), 2), runs["momentum"].settings
    where = f"on the {'scaled' if momentum.scale else 'raw'} features"
    if _narrowness(runs["plain"]) > 1.2 and _is_ahead(runs["momentum"], runs["plain"]):
        return True, (
            f"The valley {where} is {shape} times as long as it is wide. At the same rate, momentum "
            f"(β = {momentum.beta:g}) gathers speed along it and beats plain descent."
        )
    if _narrowness(runs["plain"]) < 3:
        return (
            False,
            f"Momentum has no valley to speed along: even {where} the rings are only {shape} times as long as wide.",
        )
    return False, "Momentum is still swinging across the valley when the race ends. Give it more passes."


_LESSONS: dict[Lineup, Callable[[Runners], tuple[bool, str]]] = {
    Lineup.RATES: _rates,
    Lineup.SCALING: _scaling,
    Lineup.BATCHES: _batches,
    Lineup.OPTIMIZERS: _optimizers,
}
