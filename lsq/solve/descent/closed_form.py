"""Plain batch descent on squared loss, in closed form.

Along each eigen-direction of the Hessian, a step multiplies the error by 1 - rate × curvature.
So any step of any rate can be reached without taking the ones before it.
"""

import numpy as np

from lsq.base import Array, Mask
from lsq.solve.descent.plan import Plan, Run, kept_steps
from lsq.solve.space import TOLERANCE

_FOREVER = 2.0**62


def _opening_errors(plan: Plan) -> Array:
    """The start's offset from the minimum along each direction, from its residuals."""
    left, values, _ = plan.cost.directions
    space = plan.cost.bowl
    assert space
    return (space.factor @ plan.start - space.projected) @ left / values


def _closed(shrinks: Array, steps: Array) -> Array:
    """1 - (1 - shrink)^steps, without losing a tiny shrink to rounding."""
    with np.errstate(all="ignore"):
        return np.where(shrinks < 0.5, -np.expm1(steps * np.log1p(-shrinks)), 1 - (1 - shrinks) ** steps)


def steps_needed(plan: Plan, rates: Array) -> Array:
    """By bisection; infinite for a rate that never arrives."""
    cost = plan.cost
    shrinks = rates[:, None] * cost.curvatures
    errors = _opening_errors(plan)
    destination = plan.start - errors @ cost.directions[2]

    def arrived(steps: Array) -> Mask:
        with np.errstate(all="ignore"):
            left = ((1 - _closed(shrinks, steps[:, None])) * errors) @ cost.directions[2]
            return cost.space.distance(left, destination) <= TOLERANCE

    low, high = np.full(len(rates), -1.0), np.full(len(rates), _FOREVER)
    possible = (shrinks[:, 0] < 2) & arrived(high)
    while np.any(high - low > np.maximum(1, 1e-9 * high)):
        middle = np.minimum(np.maximum(np.floor(np.sqrt((low + 2) * (high + 2))) - 2, low + 1), high)
        there = arrived(middle)
        low, high = np.where(there, low, middle), np.where(there, middle, high)
    return np.where(possible, high, np.inf)


def leap(plan: Plan, rates: Array, arrivals: Array, whole: int, also: int = 0) -> list[Run]:
    """`arrivals` are the steps_needed at these rates. Step `also` is recorded besides the usual ones."""
    cost = plan.cost
    errors = _opening_errors(plan)
    opening = max(cost.directions[1][0] * abs(errors[0]), 1e-16 * cost.model.magnitude) ** 2
    ceiling = min(plan.error_ceiling, 1e300)
    runs = []
    for rate, needed in zip(rates.tolist(), arrivals.tolist(), strict=True):
        shrinks = rate * cost.curvatures
        total = min(plan.steps, needed) if plan.until_converged else plan.steps
        if shrinks[0] > 2:
            total = min(total, max((np.log(ceiling) - np.log(opening)) / (2 * np.log(shrinks[0] - 1)), 1))
        steps = np.union1d(kept_steps(int(total), whole), [min(also, int(total))])
        with np.errstate(over="ignore", invalid="ignore"):
            parameters = plan.start - (_closed(shrinks, steps[:, None] * 1.0) * errors) @ cost.directions[2]
        fits = np.isfinite(cost.space.mean_square(parameters))
        overflowed = not plan.until_converged and steps[fits][-1] < plan.steps
        arrival = int(needed) if needed <= total else None
        runs.append(Run(rate, steps[fits], parameters[fits], arrival, overflowed, needed))
    return runs
