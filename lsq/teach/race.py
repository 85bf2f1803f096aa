"""Races between runs of descent, and the cost of each rate."""

from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from operator import truediv

import numpy as np

from lsq.base import Array, InputError
from lsq.model.model import Model
from lsq.settings import Settings, setting
from lsq.solve.descent.automatic import default_rate
from lsq.solve.descent.closed_form import steps_needed
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.descent.optimizers import OPTIMIZERS
from lsq.solve.fit import Fit
from lsq.teach.sweep import fastest_rate
from lsq.wording import rounded_down

MOST_RUNNERS = 5
MOST_RACE_STEPS = 20_000
MOST_PASSES = 1_000
_BETAS = (0.9, 0.8, 0.7, 0.5, 0.3)


class Lineup(StrEnum):
    RATES = "rates"
    SCALING = "scaling"
    BATCHES = "batches"
    OPTIMIZERS = "optimizers"
    OWN = "own"


@dataclass(frozen=True)
class Entrant:
    """What sets one run of a race apart. The start and the cost are those of the Fit page."""

    name: str
    rate: float | None = None
    optimizer: str = "plain"
    batch_size: int | None = None
    scale: bool = True
    beta: float = 0.9

    def __post_init__(self) -> None:
        self.entered(Descent())  # which checks the values

    def entered(self, descent: Descent) -> Descent:
        own = {name: value for name, value in asdict(self).items() if name != "name"}
        return Descent(start=descent.start, cost=descent.cost, **own)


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

    def entrants(self, model: Model, descent: Descent) -> tuple[Entrant, ...]:
        return self.runs if self.lineup is Lineup.OWN else _line_up(model, descent, self.lineup, self.passes)


def _line_up(model: Model, descent: Descent, lineup: Lineup, passes: int) -> tuple[Entrant, ...]:
    def usual(entrant: Entrant) -> float:
        return default_rate(entrant.entered(descent).plan(model))

    def curvatures(entrant: Entrant) -> list[float]:
        found: list[float] = entrant.entered(descent).plan(model).cost.curvatures[[0, -1]].tolist()
        return found

    base = Entrant("", scale=descent.scale)
    if lineup is Lineup.RATES:
        right, (steepest, flattest) = usual(base), curvatures(base)
        # So close to the limit that the swings die away more slowly than the right rate crawls.
        gap = max(rounded_down(min(0.05, right * flattest / 8), 1), 1e-9)
        swinging = float(f"{2 / steepest * (1 - gap):.{2 - int(np.floor(np.log10(gap)))}g}")
        rates = {"too slow": float(f"{right / 30:.2g}"), "right": right, "oscillating": swinging}
        rates["diverging"] = float(f"{(2.2 if model.is_linear else 6) / steepest:.3g}")
        return tuple(replace(base, name=name, rate=rate) for name, rate in rates.items())
    if lineup is Lineup.BATCHES:
        # One rate for all three, and a bold one for single rows, so that both their speed and their noise show.
        rate = float(f"{min(8 * usual(replace(base, batch_size=1)), usual(base)):.3g}")
        sizes = {"batch": None, "mini-batch": int(np.clip(len(model.y) // 5, 2, 32)), "stochastic": 1}
        return tuple(replace(base, name=name, rate=rate, batch_size=size) for name, size in sizes.items())
    both = [Entrant("raw", scale=False), Entrant("scaled", scale=True)]
    if lineup is Lineup.SCALING:
        return tuple(replace(entrant, rate=usual(entrant)) for entrant in both)
    # Momentum earns its keep in a valley, so the race is on the narrower surface, with the β that suits it.
    narrower = max(both, key=lambda entrant: truediv(*curvatures(entrant)))
    plain = replace(narrower, rate=usual(narrower))
    trials = race(model, descent, tuple(replace(plain, optimizer="momentum", beta=beta) for beta in _BETAS), passes)
    beta = min(trials, key=Runner.passes_to_arrive).settings.beta
    entrants = [replace(plain, name=name, optimizer=name, beta=beta) for name in OPTIMIZERS][:MOST_RUNNERS]
    # Those that follow the gradient's size share one rate, so that only the rule differs.
    return tuple(replace(e, rate=usual(e)) if OPTIMIZERS[e.optimizer].fixed_stride else e for e in entrants)


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    settings: Descent
    fit: Fit
    passes: Array  # through the data, at each recorded step

    def passes_to_arrive(self) -> tuple[float, float]:
        """Until its cost is all but at the minimum; and, to tell apart those that never get there, its last excess."""
        plan, trace = self.fit.descent
        there = self.passes[trace.losses - plan.cost.minimum < 1e-9 * self.excess(0)]
        return float(there.min(initial=np.inf)), self.excess()

    def excess(self, passes: float = np.inf) -> float:
        """How far its cost lies above the minimum after this many passes."""
        plan, trace = self.fit.descent
        return float(trace.losses[np.searchsorted(self.passes, passes + 1e-9) - 1]) - plan.cost.minimum


def race(model: Model, descent: Descent, entrants: tuple[Entrant, ...], passes: int) -> list[Runner]:
    runners = []
    for place, entrant in enumerate(entrants, 1):
        per_step = min((entrant.batch_size or len(model.y)) / len(model.y), 1)
        settings = replace(entrant.entered(descent), steps=min(round(passes / per_step), MOST_RACE_STEPS))
        fit = settings.solve(model)
        runners.append(Runner(entrant.name or f"run {place}", settings, fit, fit.descent[1].steps * float(per_step)))
    return runners


def steps_by_rate(model: Model, descent: Descent) -> tuple[Array, Array, float, float]:
    """Rates, the steps that plain descent needs at each, the fastest rate and the limit."""
    plan = Entrant("", scale=descent.scale).entered(descent).plan(model)
    fastest, limit = fastest_rate(plan), 2 / float(plan.cost.curvatures[0])
    near_limit = limit - np.geomspace(limit / 2, (limit - fastest) / 500 or limit * 1e-15, 60)
    rates = np.unique([*np.geomspace(limit / 1000, limit / 2, 80), *near_limit, fastest])
    return rates, steps_needed(plan, rates), fastest, limit
