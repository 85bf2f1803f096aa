"""One descent run at every rate on the slider, and the zones that the rates fall into."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lsq.base import Array
from lsq.model.problem import Problem
from lsq.solvers.contraction import leap, steps_needed
from lsq.solvers.descent import Descent
from lsq.solvers.losses import Absolute
from lsq.solvers.optimizers import Adam
from lsq.solvers.rates import default_rate, exact_rates, has_closed_form
from lsq.solvers.result import Fit, Status, Trace, Verdict
from lsq.solvers.stepping import Plan, kept_steps, walk
from lsq.solvers.verdict import judge
from lsq.wording import count

_WHOLE_STEPS = 40
_SAMPLE_ROWS = 600
_WORK = 6e7  # residuals that a sweep may compute
ZONES = ("slow", "good", "oscillating", "diverging")


@dataclass(frozen=True, eq=False)
class Sweep:
    rates: Array
    traces: list[Trace]
    verdicts: list[Verdict]
    borders: list[float]  # the three rates between the ZONES
    fastest: float
    limit: float | None  # None where the zones are observed, not exact


def held_steady(descent: Descent, fit: Fit) -> Descent:
    """The settings for a drag. The steps are fixed, or every stable rate would end on the same line."""
    if descent.steps is not None:
        return replace(descent, rate=None)
    assert fit.trace is not None
    plan, taken = descent.plan(fit.problem), int(fit.trace.steps[-1])
    decays = plan.half_life < math.inf
    if plan.batch_size or decays:
        steps = plan.steps
    elif fit.status is Status.OK:
        unit = 10 ** max(len(str(taken)) - 2, 1)
        steps = min(max(math.ceil(taken / unit) * unit, 20), plan.steps)
    else:
        steps = 100 if fit.status is Status.DIVERGED else 1000
    return replace(descent, rate=None, steps=steps, decay=decays)


def sweep(problem: Problem, descent: Descent) -> Sweep:
    plan = descent.plan(problem)
    rates = _slider_rates(plan)
    needed: list[float | None] = [None] * len(rates)
    shortcuts = []
    if has_closed_form(plan):
        forecast = steps_needed(plan, rates)
        runs, needed = leap(plan, rates, forecast, _WHOLE_STEPS), forecast.tolist()
    else:
        objective = plan.objective.sampled(_SAMPLE_ROWS)
        batch_size = plan.batch_size and min(plan.batch_size, _SAMPLE_ROWS)
        rows = batch_size or objective.rows_per_pass or problem.size
        steps = min(plan.steps, 10_000, int(_WORK / (len(rates) * rows * (1 + problem.size / 50))))
        if objective is not plan.objective or batch_size != plan.batch_size:
            shortcuts.append(f"on a sample of {_SAMPLE_ROWS} rows")
        if steps < plan.steps:
            shortcuts.append(f"of the first {count(steps, 'step')}")
        plan = replace(plan, objective=objective, steps=steps, batch_size=batch_size)
        runs = walk(plan, rates, kept_steps(steps, _WHOLE_STEPS))

    traces = [Trace(run.steps, run.parameters, plan.objective.cost(run.parameters)) for run in runs]
    verdicts = [
        judge(plan, run, trace.losses, steps_to_go, plan.objective.optimum)
        for run, trace, steps_to_go in zip(runs, traces, needed, strict=True)
    ]
    if exact := exact_rates(plan):
        fastest, limit = exact
        # Past half the limit, the steepest direction overshoots at every step.
        borders = [default_rate(plan) / 4, limit / 2, limit]
    else:
        arrivals = [run.arrival if v.status is Status.OK else None for run, v in zip(runs, verdicts, strict=True)]
        (fastest, borders), limit = _observed(rates, traces, verdicts, arrivals), None
    if shortcuts:
        preview = Verdict(Status.NOT_CONVERGED, f"A preview {', '.join(shortcuts)}.", "Let go for the full run.")
        verdicts = [v if v.status is Status.DIVERGED else preview for v in verdicts]
    return Sweep(rates, traces, verdicts, borders, fastest, limit)


def _slider_rates(plan: Plan) -> Array:
    usual = default_rate(plan)
    if exact := exact_rates(plan):
        low, high = usual / 100, exact[1] * 2.5
    elif isinstance(plan.optimizer, Adam) or isinstance(plan.objective.loss, Absolute):
        low, high = usual / 300, usual * 1000
    else:
        low, high = usual / 100, 20 / float(plan.objective.curvatures[0])
    return np.array([float(f"{rate:.3g}") for rate in np.geomspace(low, high, 101 if exact else 73)])


def _observed(
    rates: Array, traces: list[Trace], verdicts: list[Verdict], arrivals: list[int | None]
) -> tuple[float, list[float]]:
    diverged = np.array([verdict.status is Status.DIVERGED for verdict in verdicts])
    endings = np.where(diverged, np.inf, [trace.losses[-4:].max() for trace in traces])
    steps = np.array([np.inf if arrival is None else arrival for arrival in arrivals])
    best = int(steps.argmin() if np.isfinite(steps).any() else endings.argmin())
    with np.errstate(invalid="ignore"):
        slack = min(0.02 * endings[best], 0.02 * abs(traces[0].losses[0] - endings[best]))
        good = np.isfinite(steps) | (endings <= endings[best] + max(slack, 1e-9 * traces[0].losses[0]))
    cliff = best + int(np.append(diverged[best:], True).argmax())
    low = best - int(np.append(~good[:best][::-1], True).argmax())
    # Above the best rate, a run may still arrive, but only after climbing higher than it began.
    good &= (rates <= rates[best]) | np.array([trace.losses.max() <= 1.05 * trace.losses[0] for trace in traces])
    high = best + int(np.append(~good[best:cliff], True).argmax())
    edges = np.concatenate([rates[:1], np.sqrt(rates[1:]) * np.sqrt(rates[:-1]), rates[-1:]])
    return float(rates[best]), edges[[low, high, cliff]].tolist()
