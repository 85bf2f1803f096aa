"""The methods side by side, and races between runs of descent."""

import time
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib import import_module

import numpy as np

from lsq import progress
from lsq.base import Array
from lsq.model.build import build_problem
from lsq.model.problem import Problem
from lsq.solvers.contraction import steps_needed
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.descent import Descent
from lsq.solvers.exact import Ols
from lsq.solvers.losses import LossName
from lsq.solvers.methods import Method
from lsq.solvers.optimizers import OptimizerName
from lsq.solvers.rates import default_rate, exact_rates
from lsq.solvers.result import Fit, Solver, Status
from lsq.solvers.scikit import Scikit

MOST_RUNNERS = 5
MOST_RACE_STEPS = 20_000


@dataclass(frozen=True, eq=False)
class Entry:
    method: Method
    fit: Fit
    seconds: float
    digits: float  # that its worst coefficient shares with OLS


def side_by_side(problem: Problem, descent: Descent) -> list[Entry]:
    progress.report("Running scikit-learn…", 0)
    import_module("sklearn.linear_model")  # so that loading it is not timed

    def preparation() -> float:
        began = time.perf_counter()
        Ols().solve(build_problem(problem.rows.table, problem.model))
        return time.perf_counter() - began

    def timed(solver: Solver) -> tuple[Fit, float]:
        began = time.perf_counter()
        return solver.solve(problem), time.perf_counter() - began

    exact, shared = Ols().solve(problem), problem.once("time to prepare", preparation)
    descended, seconds = timed(descent)
    results = {
        Method.OLS: (exact, shared),
        Method.GD: (descended, seconds + shared),  # it needs the same pass over the rows
        Method.SKLEARN: problem.once("timed scikit-learn", lambda: timed(Scikit())),
    }
    raw = Coordinates(problem, scaled=False)
    gaps = {
        method: raw.distance(fit.estimates - exact.estimates, exact.estimates) for method, (fit, _) in results.items()
    }
    return [
        Entry(method, fit, spent, float(-np.log10(np.clip(np.nan_to_num(gaps[method], nan=1), 1e-15, 1))) + 0.0)
        for method, (fit, spent) in results.items()
    ]


def why_they_differ(entries: list[Entry]) -> str:
    for entry in entries:
        fit = entry.fit
        if isinstance(fit.solver, Descent) and fit.solver.loss is not LossName.SQUARED:
            return (
                f"Descent differs because it minimises the {fit.solver.loss.label} loss, and the others squared error."
            )
        if fit.status is not Status.OK:
            return f"{entry.method.label} differs. {fit.verdict}"
    return "All three agree: squared error has one minimum, and descent stops once it is within 7 digits of it."


class Lineup(StrEnum):
    RATES = "rates"
    SCALING = "scaling"
    BATCHES = "batches"
    OPTIMIZERS = "optimizers"


def _plain(descent: Descent) -> Descent:
    return Descent(start=descent.start, scale=descent.scale, cost=descent.cost, seed=descent.seed)


def line_up(problem: Problem, descent: Descent, lineup: Lineup) -> dict[str, Descent]:
    """Named runs on squared loss, from the start and in the coordinates of `descent`."""
    base = _plain(descent)
    if lineup is Lineup.RATES:
        plan = base.plan(problem)
        limit = 2 / float(plan.objective.curvatures[0])
        rates = {
            "too slow": limit / 100,
            "right": default_rate(plan),
            "oscillating": 0.95 * limit,
            "diverging": 1.05 * limit,
        }
        return {name: replace(base, rate=float(f"{rate:.3g}")) for name, rate in rates.items()}
    if lineup is Lineup.SCALING:
        runs = {"raw": replace(base, scale=False), "scaled": replace(base, scale=True)}
    elif lineup is Lineup.BATCHES:
        # One rate for all three, and a bold one for single rows, so that both their speed and their noise show.
        rate = min(8 * default_rate(replace(base, batch_size=1).plan(problem)), default_rate(base.plan(problem)))
        base, some = replace(base, rate=rate), int(np.clip(len(problem.y) // 5, 2, 32))
        runs = {"batch": base, "mini-batch": replace(base, batch_size=some), "stochastic": replace(base, batch_size=1)}
    else:
        runs = {name.value: replace(base, optimizer=name) for name in OptimizerName}
    return {name: replace(run, rate=run.rate or default_rate(run.plan(problem))) for name, run in runs.items()}


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    settings: Descent
    fit: Fit
    passes: Array  # through the data, at each recorded step


def race(problem: Problem, runs: dict[str, Descent], passes: int) -> list[Runner]:
    runners = []
    for name, descent in runs.items():
        per_step = min((descent.batch_size or len(problem.y)) / len(problem.y), 1)
        settings = replace(descent, steps=min(round(passes / per_step), MOST_RACE_STEPS))
        fit = settings.solve(problem)
        assert fit.trace is not None
        runners.append(Runner(name, settings, fit, fit.trace.steps * float(per_step)))
    return runners


def steps_by_rate(problem: Problem, descent: Descent) -> tuple[Array, Array, float, float]:
    """Rates, the steps that plain descent needs at each, the fastest rate and the limit."""
    plan = _plain(descent).plan(problem)
    exact = exact_rates(plan)
    assert exact is not None
    fastest, limit = exact
    near_limit = limit - np.geomspace(limit / 2, (limit - fastest) / 500 or limit * 1e-15, 60)
    rates = np.unique([*np.geomspace(limit / 1000, limit / 2, 80), *near_limit, fastest])
    return rates, steps_needed(plan, rates), fastest, limit
