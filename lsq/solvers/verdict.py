"""How a descent ended, in plain words. The run is over before it is compared with the optimum."""

import math

import numpy as np

from lsq.base import Array
from lsq.solvers.defaults import default_rate
from lsq.solvers.plan import Plan, Run
from lsq.solvers.result import Outcome, Verdict
from lsq.wording import count, number, percent, quoted, rounded_down


def judge(plan: Plan, run: Run, losses: Array) -> Verdict:
    objective, end = plan.objective, run.parameters[-1]
    if diverged := divergence(plan, run, losses):
        return diverged
    if not objective.loss.convex and objective.is_flat(end) and losses[-1] > objective.minimum:
        detail = f"Every point is beyond the {objective.loss.label} loss's threshold here, so the surface is flat."
        return Verdict(Outcome.PLATEAU, "Stuck on a plateau.", detail)
    optimum = objective.nearest_optimum(end)
    with np.errstate(over="ignore", invalid="ignore"):
        arrived = objective.is_at(end, optimum)
    return _arrived(plan, run, float(losses[-1])) if arrived else _short(plan, run, losses, optimum)


def divergence(plan: Plan, run: Run, losses: Array) -> Verdict | None:
    if run.arrival == run.steps[-1]:
        return None
    if limits := plan.limits:
        if run.rate <= limits.stable:
            return None
        overflow = f", and the numbers overflow after step {run.steps[-1]:,} (your own code would print “not a number”)"
        detail = f"Each step overshoots further than the last{overflow if run.overflowed else ''}."
        return Verdict(Outcome.DIVERGED, "Diverged.", f"{detail} Keep the rate under {number(limits.stable, 6)}.")
    if not (run.overflowed or _blew_up(plan, run, losses)):
        return None
    usual = default_rate(plan)
    advice = f"lower the rate to about {number(usual)}" if run.rate > usual else "lower the rate"
    detail = f"The steps overshoot and the loss grows. This kind of run has no exact limit: {advice}."
    return Verdict(Outcome.DIVERGED, "Diverged.", detail)


def _arrived(plan: Plan, run: Run, loss: float) -> Verdict:
    objective, taken = plan.objective, int(run.steps[-1])
    steps = taken if run.arrival is None else run.arrival
    headline = f"Converged in {count(steps, 'step')}." if steps else "The start is already at the minimum."
    ran_on = f" It ran on to step {taken:,}, as asked." if steps < taken else ""
    if objective.loss.quadratic:
        detail = "Every coefficient has reached the exact least-squares answer."
    elif objective.loss.convex:
        detail = f"This is the minimum of the {objective.loss.label} loss, not of the squares that OLS minimises."
    elif loss > objective.minimum * (1 + 1e-6) + 1e-20 * objective.problem.magnitude**2:
        detail = f"The loss is {number(loss, 4)} here, and {number(objective.minimum, 4)} at the star.{ran_on}"
        return Verdict(Outcome.LOCAL_MINIMUM, f"Stopped in a local minimum after {count(steps, 'step')}.", detail)
    else:
        detail = f"The {objective.loss.label} loss can have other minima, which another start may find."
    return Verdict(Outcome.MINIMUM, headline, detail + ran_on)


def _short(plan: Plan, run: Run, losses: Array, optimum: Array) -> Verdict:
    objective, end, steps = plan.objective, run.parameters[-1], count(int(run.steps[-1]), "step")
    excess = losses[-1] / objective.minimum - 1 if objective.minimum > 1e-20 * losses[0] else math.inf
    gaps = objective.space.gaps(end - optimum, optimum)
    where = _worst_coefficient(plan, end, optimum, gaps)
    if excess < 0.05 and plan.batch_size and _is_wandering(run, optimum):
        detail = (
            f"The loss is within {_at_most(excess)} of its minimum; {where}. Each step sees only "
            f"{count(plan.batch_size, 'row')}, so noise keeps the path jittering around the optimum."
        )
        return Verdict(Outcome.NEAR, f"Near the optimum after {steps}.", detail)

    looks_done = excess < 0.1 and gaps.max() > 0.001
    flat = f", although the loss is within {_at_most(excess)} of its minimum" if looks_done else ""
    detail = f"{where[0].upper()}{where[1:]}{flat}. {_outlook(plan, run)}"
    return Verdict(Outcome.SHORT, f"Not converged after {steps}.", detail.strip())


def _outlook(plan: Plan, run: Run) -> str:
    """Only what theory guarantees: a short run's own pace says little about its later steps."""
    sentences = []
    if run.forecast == math.inf:
        sentences.append("At this rate it would never get there.")
    elif run.forecast is not None and run.forecast > run.steps[-1]:
        sentences.append(f"It would take about {_roughly(run.forecast)} steps.")
    if plan.until_converged and plan.objective.space.scaled and plan.objective.is_narrow:
        sentences.append("The terms are nearly collinear, so descent crawls along a valley; OLS has no such trouble.")
    return " ".join(sentences)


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


def _at_most(fraction: float) -> str:
    """Rounded up, so that "within" is true."""
    if fraction < 1e-4:
        return percent(1e-4)
    return percent(rounded_down(fraction, 2) + 10.0 ** (math.floor(math.log10(fraction)) - 1))


def _roughly(steps: float) -> str:
    rounded = float(f"{steps:.2g}")
    return f"{steps:,.0f}" if steps < 1000 else f"{rounded:,.0f}" if steps < 1e12 else number(steps, 2)
