"""Races between runs of descent, and the cost of each rate."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lsq.base import Array, InputError
from lsq.model.problem import Problem
from lsq.settings import Settings, setting
from lsq.solvers.contraction import steps_needed
from lsq.solvers.defaults import default_rate
from lsq.solvers.descent import Descent
from lsq.solvers.optimizers import OPTIMIZERS
from lsq.solvers.result import Fit
from lsq.teach.sweep import fastest_rate

MOST_RUNNERS = 5
MOST_RACE_STEPS = 20_000
MOST_PASSES = 1_000


class Lineup(StrEnum):
    RATES = "rates"
    SCALING = "scaling"
    BATCHES = "batches"
    OPTIMIZERS = "optimizers"
    OWN = "own"


@dataclass(frozen=True)
class Entrant:
    """What sets one run of a race apart. The start, the cost and the seed are those of the Fit page."""

    name: str
    rate: float | None = None
    optimizer: str = "plain"
    batch_size: int | None = None
    scale: bool = True

    def __post_init__(self) -> None:
        self.entered(Descent())  # which checks the values

    def entered(self, descent: Descent) -> Descent:
        own = {"rate": self.rate, "optimizer": self.optimizer, "batch_size": self.batch_size, "scale": self.scale}
        return Descent.from_keywords({"start": descent.start, "cost": descent.cost, "seed": descent.seed, **own})


@dataclass(frozen=True)
class Race(Settings):
    lineup: Lineup = setting(Lineup.RATES, "Line-up")
    passes: int = setting(70, "Passes through the data")
    runs: tuple[Entrant, ...] = setting((), "Your runs")

    def __post_init__(self) -> None:
        if not 1 <= self.passes <= MOST_PASSES:
            raise InputError(f"A race takes from 1 to {MOST_PASSES:,} passes.")
        if len(self.runs) > MOST_RUNNERS:
            raise InputError(f"A race has at most {MOST_RUNNERS} runs.")

    def entrants(self, problem: Problem, descent: Descent) -> tuple[Entrant, ...]:
        return self.runs if self.lineup is Lineup.OWN else _line_up(problem, descent, self.lineup)


def _line_up(problem: Problem, descent: Descent, lineup: Lineup) -> tuple[Entrant, ...]:
    def usual(entrant: Entrant) -> float:
        return default_rate(entrant.entered(descent).plan(problem))

    base = Entrant("", scale=descent.scale)
    if lineup is Lineup.RATES:
        limit = 2 / float(base.entered(descent).plan(problem).objective.curvatures[0])
        rates = {"too slow": limit / 100, "right": usual(base), "oscillating": 0.95 * limit, "diverging": 1.05 * limit}
        return tuple(replace(base, name=name, rate=float(f"{rate:.3g}")) for name, rate in rates.items())
    if lineup is Lineup.BATCHES:
        # One rate for all three, and a bold one for single rows, so that both their speed and their noise show.
        rate = float(f"{min(8 * usual(replace(base, batch_size=1)), usual(base)):.3g}")
        sizes = {"batch": None, "mini-batch": int(np.clip(len(problem.y) // 5, 2, 32)), "stochastic": 1}
        return tuple(replace(base, name=name, rate=rate, batch_size=size) for name, size in sizes.items())
    if lineup is Lineup.SCALING:
        entrants = [Entrant("raw", scale=False), Entrant("scaled", scale=True)]
    else:
        entrants = [replace(base, name=name, optimizer=name) for name in OPTIMIZERS][:MOST_RUNNERS]
    return tuple(replace(entrant, rate=usual(entrant)) for entrant in entrants)


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    settings: Descent
    fit: Fit
    passes: Array  # through the data, at each recorded step


def race(problem: Problem, descent: Descent, entrants: tuple[Entrant, ...], passes: int) -> list[Runner]:
    runners = []
    for place, entrant in enumerate(entrants, 1):
        per_step = min((entrant.batch_size or len(problem.y)) / len(problem.y), 1)
        settings = replace(entrant.entered(descent), steps=min(round(passes / per_step), MOST_RACE_STEPS))
        fit = settings.solve(problem)
        runners.append(Runner(entrant.name or f"run {place}", settings, fit, fit.descent[1].steps * float(per_step)))
    return runners


def steps_by_rate(problem: Problem, descent: Descent) -> tuple[Array, Array, float, float]:
    """Rates, the steps that plain descent needs at each, the fastest rate and the limit."""
    plan = Entrant("", scale=descent.scale).entered(descent).plan(problem)
    fastest, limit = fastest_rate(plan), 2 / float(plan.objective.curvatures[0])
    near_limit = limit - np.geomspace(limit / 2, (limit - fastest) / 500 or limit * 1e-15, 60)
    rates = np.unique([*np.geomspace(limit / 1000, limit / 2, 80), *near_limit, fastest])
    return rates, steps_needed(plan, rates), fastest, limit
