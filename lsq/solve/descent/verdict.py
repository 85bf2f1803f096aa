"""How a descent ended, in plain words. The run is over before it is compared with the optimum."""

import math
from dataclasses import replace

import numpy as np

from lsq.base import Array
from lsq.messages import listing
from lsq.model.curve_model import CurveModel, as_curve, joined
from lsq.model.model import Model
from lsq.solve.descent.automatic import default_rate
from lsq.solve.descent.plan import Plan, Run
from lsq.solve.fit import Outcome, Verdict
from lsq.solve.search import Solution, remarks
from lsq.wording import count, number, percent, quoted, rounded_down


def judge(plan: Plan, run: Run, losses: Array) -> Verdict:
    cost, end = plan.cost, run.parameters[-1]
    if diverged := divergence(plan, run, losses):
        return diverged
    if not cost.is_convex and losses[-1] > 1.001 * cost.minimum and cost.is_flat(end):
        detail = f"Every point is beyond the {cost.loss.label} loss's threshold here, so the surface is flat."
        if not cost.model.is_linear:
            detail = "Here a parameter barely moves the cost, so the gradient cannot bring it back. Start elsewhere."
        return Verdict(Outcome.PLATEAU, "Stuck on a plateau.", detail)
    optimum = cost.nearest_optimum(end)
    with np.errstate(over="ignore", invalid="ignore"):
        arrived = cost.is_at(end, optimum)
    if not cost.model.is_linear:
        curves = as_curve(cost.model)
        if not all(best.diagnosis.at_minimum for best in curves.best) and not (arrived and optimum is not cost.optimum):
            return of_curve(curves, curves.best, f" in {count(int(run.steps[-1]), 'step')}")
    return _arrived(plan, run, float(losses[-1]), optimum) if arrived else _short(plan, run, losses, optimum)


def of_curve(model: CurveModel, found: list[Solution], how: str) -> Verdict:
    """For least squares, given each level's diagnosis. `how` continues "Converged"."""
    caveats = " ".join(
        f"For {quoted(level)}: {remark}" if level else remark
        for level, one in zip(model.level_names, found, strict=True)
        for remark in remarks(one.diagnosis)
    )
    cost, lowest = (sum(one.rss for one in own) / model.total_weight for own in (found, model.best))
    is_higher = _is_higher(model, cost, lowest)
    better = _better(model, cost, lowest, joined(model.best)) if is_higher else ""
    if not all(one.diagnosis.at_minimum for one in found):
        return Verdict(Outcome.SHORT, f"Not converged{how}.", f"{caveats} {better}".strip())
    if is_higher:
        return Verdict(Outcome.LOCAL_MINIMUM, f"Stopped in a local minimum{how}.", f"{better} {caveats}".strip())
    if caveats:
        return Verdict(Outcome.LOOSE, f"Converged{how}, with a caveat.", caveats)
    return Verdict(Outcome.MINIMUM, f"Converged{how}.", "A search from many other starts found no lower minimum.")


def _is_higher(model: Model, cost: float, lowest: float) -> bool:
    return cost > lowest * (1 + 1e-6) + 1e-20 * model.magnitude**2


def _better(model: Model, cost: float, lowest: float, coefficients: Array) -> str:
    where = listing(f"{name} = {number(value, 4)}" for name, value in zip(model.names, coefficients, strict=True))
    return f"The cost is {number(cost, 4)} here, and {number(lowest, 4)} at the star: {where}."


def divergence(plan: Plan, run: Run, losses: Array) -> Verdict | None:
    if run.arrival == run.steps[-1]:
        return None
    if limits := plan.limits:
        if run.rate <= limits.stable:
            return None
        overflow = f", and the numbers overflow after step {run.steps[-1]:,} (your own code would print “not a number”)"
        detail = f"Each step overshoots further than the last{overflow if run.overflowed else ''}."
        return Verdict(
            Outcome.DIVERGED, "Diverged.", f"{detail} {steepness(plan)}Keep the rate under {number(limits.stable, 6)}."
        )
    if not (run.overflowed or _blew_up(plan, run, losses)):
        return None
    usual = default_rate(plan)
    advice = f"lower the rate to about {number(usual)}" if run.rate > usual else "lower the rate"
    what = "the cost grows" if plan.cost.model.is_linear else "the cost grows or becomes undefined"
    detail = f"The steps overshoot and {what}. {steepness(plan)}This kind of run has no exact limit: {advice}."
    return Verdict(Outcome.DIVERGED, "Diverged.", detail)


def steepness(plan: Plan) -> str:
    """The term that makes the surface steep, if one does."""
    space = plan.cost.space
    sizes = np.linalg.norm(space.factor, axis=0)
    if space.scaled or sizes.max() < 5:
        return ""
    name, size = quoted(space.model.names[int(sizes.argmax())]), number(sizes.max(), 2)
    if space.model.is_linear:
        return f"{name} has values around {size}, which makes the surface steep. "
    return f"A unit of {name} moves the curve by about {size}, which makes the surface steep. "


def _arrived(plan: Plan, run: Run, loss: float, optimum: Array) -> Verdict:
    cost, taken = plan.cost, int(run.steps[-1])
    steps = taken if run.arrival is None else run.arrival
    headline = f"Converged in {count(steps, 'step')}." if steps else "The start is already at the minimum."
    ran_on = f" It ran on to step {taken:,}, as asked." if steps < taken else ""
    if cost.bowl:
        answer = "ridge" if cost.model.spec.ridge else "least-squares"
        detail = f"Every coefficient has reached the exact {answer} answer."
    elif cost.is_convex:
        detail = f"This is the minimum of the {cost.loss.label} loss, not of the squares that OLS minimises."
    elif _is_higher(cost.model, loss, cost.minimum):
        detail = _better(cost.model, loss, cost.minimum, cost.space.coefficients(cost.optimum)) + ran_on
        return Verdict(Outcome.LOCAL_MINIMUM, f"Stopped in a local minimum after {count(steps, 'step')}.", detail)
    elif cost.loss.quadratic:
        curves = as_curve(cost.model)
        verdict = of_curve(curves, curves.diagnosed(cost.space.solution(optimum)), f" in {count(steps, 'step')}")
        return replace(verdict, detail=verdict.detail + ran_on)
    else:
        detail = f"With the {cost.loss.label} loss there can be other minima, which another start may find."
    return Verdict(Outcome.MINIMUM, headline, detail + ran_on)


def _short(plan: Plan, run: Run, losses: Array, optimum: Array) -> Verdict:
    cost, end, steps = plan.cost, run.parameters[-1], count(int(run.steps[-1]), "step")
    excess = losses[-1] / cost.minimum - 1 if cost.minimum > 1e-20 * losses[0] else math.inf
    gaps = cost.space.gaps(end - optimum, optimum)
    where = _worst_coefficient(plan, end, optimum, gaps)
    if excess < 0.05 and plan.batch_size and _is_wandering(run, optimum):
        detail = (
            f"The cost is within {_at_most(excess)} of its minimum; {where}. Each step sees only "
            f"{count(plan.batch_size, 'row')}, so noise keeps the path jittering around the optimum."
        )
        return Verdict(Outcome.NEAR, f"Near the optimum after {steps}.", detail)

    looks_done = excess < 0.1 and gaps.max() > 0.001
    flat = f", although the cost is within {_at_most(excess)} of its minimum" if looks_done else ""
    detail = f"{where[0].upper()}{where[1:]}{flat}. {_outlook(plan, run)}"
    return Verdict(Outcome.SHORT, f"Not converged after {steps}.", detail.strip())


def _outlook(plan: Plan, run: Run) -> str:
    """Only what theory guarantees: a short run's own pace says little about its later steps."""
    sentences = []
    if run.forecast == math.inf:
        sentences.append("At this rate it would never get there.")
    elif run.forecast is not None and run.forecast > run.steps[-1]:
        sentences.append(f"It would take about {_roughly(run.forecast)} steps.")
    if plan.until_converged and plan.cost.space.scaled and plan.cost.is_narrow:
        linear = "The terms are nearly collinear, so descent crawls along a valley; OLS has no such trouble."
        curved = "Descent crawls along a narrow valley; Levenberg-Marquardt has no such trouble."
        sentences.append(linear if plan.cost.model.is_linear else curved)
    return " ".join(sentences)


def _blew_up(plan: Plan, run: Run, losses: Array) -> bool:
    grew = plan.cost.space.mean_square(run.parameters[-1]) > 10 * plan.opening_error
    return bool(grew and losses[-1] > losses[0])


def _is_wandering(run: Run, optimum: Array) -> bool:
    """Whether every parameter's later values scatter as widely as they miss, or it has all but arrived."""
    errors = run.parameters[run.steps >= run.steps[-1] / 2] - optimum
    small = np.abs(errors[-1]) <= 0.02 * np.abs(optimum)
    return bool(np.all(small | (np.abs(errors[-1]) <= 2 * np.ptp(errors, axis=0))))


def _worst_coefficient(plan: Plan, end: Array, optimum: Array, gaps: Array) -> str:
    space = plan.cost.space
    worst = int(gaps.argmax())
    name = quoted(space.model.names[worst])
    if space.model.is_linear:
        name = "the intercept" if worst == 0 and space.model.spec.intercept else f"the coefficient of {name}"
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
