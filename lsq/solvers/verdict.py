"""How a descent ended, in plain words, with the change that would mend it."""

import math

import numpy as np

from lsq.base import MAX_STEPS, Array
from lsq.solvers.coordinates import TOLERANCE
from lsq.solvers.losses import Tukey
from lsq.solvers.rates import exact_rates
from lsq.solvers.result import Fix, Status, Verdict
from lsq.solvers.stepping import Plan, Run
from lsq.wording import count, number, percent, quoted, rounded_down

_SAFE_RATE = Fix("Use a safe rate", {"rate": None})
_SCALE = Fix("Scale the features", {"scale": True, "rate": None, "steps": None})
_GO_ON = Fix("Run until it converges", {"steps": None})
_OWN_CHOICES = Fix("Choose rate and steps for me", {"rate": None, "steps": None, "decay": False})


def judge(plan: Plan, run: Run, losses: Array, needed: float | None, optimum: Array) -> Verdict:
    """`needed` is the number of steps to converge, where theory gives it."""
    objective = plan.objective
    end, taken = run.parameters[-1], int(run.steps[-1])
    with np.errstate(over="ignore", invalid="ignore"):
        arrived = objective.arrived(end)
    if arrived:
        return _arrived(plan, run, float(losses[-1]))

    exact = exact_rates(plan)
    if exact and run.rate > exact[1]:
        overflow = f", and the numbers overflow after step {taken:,} (your own code would print “not a number”)"
        detail = f"Each step overshoots further than the last{overflow if run.overflowed else ''}."
        advice = f"Keep the rate under {number(exact[1], 6)}."
        return Verdict(Status.DIVERGED, "Diverged.", f"{detail} {advice}", _SAFE_RATE)
    if not exact and (run.overflowed or _blew_up(plan, run, losses)):
        detail = "The steps overshoot and the loss grows. This kind of run has no exact limit: lower the rate."
        return Verdict(Status.DIVERGED, "Diverged.", detail, _SAFE_RATE)

    excess = losses[-1] / objective.minimum - 1 if objective.minimum > 1e-20 * losses[0] else math.inf
    gaps = objective.space.gaps(end - optimum, optimum)
    where = _worst_coefficient(plan, end, optimum, gaps)
    if excess < 0.05 and plan.batch_size and _is_wandering(run, optimum):
        detail = (
            f"The loss is within {_at_most(excess)} of its minimum; {where}. Each step sees only "
            f"{count(plan.batch_size, 'row')}, so noise keeps the path jittering around the optimum."
        )
        calmer = Fix("Let the rate decay", {"decay": True}) if plan.half_life == np.inf else None
        return Verdict(Status.NOT_CONVERGED, f"Near the optimum after {count(taken, 'step')}.", detail, calmer)

    looks_done = excess < 0.1 and gaps.max() > 0.001
    flat = f", although the loss is within {_at_most(excess)} of its minimum" if looks_done else ""
    if needed is None:
        needed = _extrapolated_steps(plan, run, optimum)
    outlook = ""
    if math.isfinite(needed):
        outlook = f" It would take about {_roughly(needed)} steps."
    elif exact:
        outlook = " At this rate it would never get there."
    return Verdict(
        Status.NOT_CONVERGED,
        f"Not converged after {count(taken, 'step')}.",
        f"{where[0].upper()}{where[1:]}{flat}.{outlook}",
        _remedy(plan, needed),
    )


def _arrived(plan: Plan, run: Run, loss: float) -> Verdict:
    objective = plan.objective
    steps = int(run.steps[-1]) if run.arrival is None else run.arrival
    headline = f"Converged in {count(steps, 'step')}." if steps else "The start is already at the minimum."
    if isinstance(objective.loss, Tukey):
        restart = Fix("Start from the robust fit", {"start": None})
        if loss >= objective.multiplier * objective.loss.threshold**2 / 3 * (1 - 1e-9):
            detail = "Every point is beyond Tukey's threshold here, so the surface is flat and no step is taken."
            return Verdict(Status.NOT_CONVERGED, "Stuck on a plateau.", detail, restart)
        if loss > objective.minimum * (1 + 1e-6) + 1e-20 * objective.problem.magnitude**2:
            detail = (
                f"This is a local minimum, with loss {number(loss, 4)}; another has {number(objective.minimum, 4)}."
            )
            return Verdict(Status.OK, headline, detail, restart)
        return Verdict(Status.OK, headline, "Tukey's loss can have other minima: click the map to start elsewhere.")
    if objective.is_squared:
        return Verdict(Status.OK, headline, "Every coefficient has reached the exact least-squares answer.")
    return Verdict(Status.OK, headline, "This is the minimum of the chosen loss, so it differs from OLS.")


def _blew_up(plan: Plan, run: Run, losses: Array) -> bool:
    grew = plan.objective.space.mean_square(run.parameters[-1]) > 10 * plan.opening_error
    return bool(grew and losses[-1] > losses[0])


def _is_wandering(run: Run, optimum: Array) -> bool:
    """Whether every parameter's later values scatter as widely as they miss, or it has all but arrived."""
    errors = run.parameters[run.steps >= run.steps[-1] / 2] - optimum
    small = np.abs(errors[-1]) <= 0.02 * np.abs(optimum)
    return bool(np.all(small | (np.abs(errors[-1]) <= 2 * np.ptp(errors, axis=0))))


def _worst_coefficient(plan: Plan, end: Array, optimum: Array, gaps: Array) -> str:
    space = plan.objective.space
    worst = int(gaps.argmax())
    term = space.problem.basis.terms[worst]
    name = f"the coefficient of {quoted(term.name)}" if term.power else "the intercept"
    if gaps[worst] < 0.001:
        return f"{name} is still {percent(gaps[worst])} from the optimum"
    actual, best = space.coefficients(np.array([end, optimum]))[:, worst]
    best = best if abs(best) > space.negligible[worst] else 0.0
    return f"{name} is {number(actual, 4)} where the optimum has {number(best, 4)}"


def _extrapolated_steps(plan: Plan, run: Run, optimum: Array) -> float:
    """From how fast the distance shrank over the second half of the run."""
    if plan.batch_size or plan.half_life < np.inf or len(run.steps) < 5:
        return math.inf
    distances = plan.objective.space.distance(run.parameters - optimum, optimum)
    later = np.maximum.accumulate(distances[::-1])[::-1]  # the envelope, since momentum swings
    middle, recent = np.searchsorted(run.steps, [run.steps[-1] * 0.4, run.steps[-1] * 0.8])
    if not later[middle] > later[recent] > 0:
        return math.inf
    per_step = math.log(later[middle] / later[recent]) / (run.steps[recent] - run.steps[middle])
    return float(max(run.steps[recent] + math.log(later[recent] / TOLERANCE) / per_step, run.steps[-1] + 1))


def _remedy(plan: Plan, needed: float) -> Fix:
    curvatures = plan.objective.curvatures
    if needed > 10_000 and not plan.objective.space.scaled and curvatures[0] > 100 * curvatures[-1]:
        return _SCALE
    if needed <= (MAX_STEPS if exact_rates(plan) else 10_000) and not plan.until_converged:
        return _GO_ON
    return _OWN_CHOICES


def _at_most(fraction: float) -> str:
    """Rounded up, so that "within" is true."""
    if fraction < 1e-4:
        return percent(1e-4)
    return percent(rounded_down(fraction, 2) + 10.0 ** (math.floor(math.log10(fraction)) - 1))


def _roughly(steps: float) -> str:
    rounded = float(f"{steps:.2g}")
    return f"{steps:,.0f}" if steps < 1000 else f"{rounded:,.0f}" if steps < 1e12 else number(steps, 2)
