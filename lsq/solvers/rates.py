"""What theory says about the learning rate, and the defaults that follow from it."""

import numpy as np

from lsq.solvers.losses import Absolute
from lsq.solvers.optimizers import MOMENTUM, Adam, Momentum, Plain
from lsq.solvers.reweighting import residual_spread
from lsq.solvers.stepping import Plan
from lsq.wording import rounded_down

_NOISE_LEFT = 0.003  # the share of the minimum that a stochastic run's noise should add to its loss


def has_closed_form(plan: Plan) -> bool:
    return isinstance(plan.optimizer, Plain) and exact_rates(plan) is not None


def exact_rates(plan: Plan) -> tuple[float, float] | None:
    """The fastest rate and the stability limit, for the runs that have them."""
    steady = plan.batch_size is None and plan.half_life == np.inf
    if not (steady and plan.objective.is_squared) or isinstance(plan.optimizer, Adam):
        return None
    steepest, flattest = plan.objective.curvatures[[0, -1]].tolist()
    reach = 2 * (1 + MOMENTUM) if isinstance(plan.optimizer, Momentum) else 2
    return reach / (steepest + flattest), reach / steepest


def default_rate(plan: Plan) -> float:
    objective = plan.objective
    steepest, flattest = objective.curvatures[[0, -1]].tolist()
    noise = (
        float(np.sqrt(objective.problem.least_error)) if objective.is_squared else residual_spread(objective.problem)
    )
    if isinstance(plan.optimizer, Adam):
        # Adam moves each parameter by about the rate, whatever the gradient's size.
        reach = max(float(np.abs(objective.optimum - plan.start).max()), noise / np.sqrt(steepest))
        return rounded_down((reach or objective.problem.magnitude) / (40 if plan.batch_size else 10), 2)

    # In a round bowl the fastest rate lands in one step, which shows nothing; 0.3 takes some tens.
    rate = min(0.3 / flattest, 1 / steepest)
    if plan.batch_size:
        rate = min(rate, _quiet_rate(plan))
    if isinstance(objective.loss, Absolute):
        # Its gradient does not grow with the residuals, so the rate has to.
        rate *= max(2 * noise, float(np.linalg.norm(objective.space.factor @ (objective.optimum - plan.start))) / 5)
    if isinstance(plan.optimizer, Momentum):
        # Momentum multiplies a steady gradient by 1 / (1 - MOMENTUM).
        rate *= 1 - MOMENTUM
        if exact_rates(plan):
            rate = min(max(rate, 2 * (1 - MOMENTUM**0.5) ** 2 / flattest), 1.8 / steepest)
    return rounded_down(rate, 2)


def _quiet_rate(plan: Plan) -> float:
    """Batch noise adds about rate × trace(Hessian) / (2 × batch size) of the minimum to the loss."""
    assert plan.batch_size
    objective = plan.objective
    design, _, shares = objective.batch(slice(None, None, len(objective.problem.y) // 5000 + 1))
    heaviest_row = 2 * objective.multiplier * float(np.max(shares * np.sum(design**2, axis=1)))
    return plan.batch_size * min(2 * _NOISE_LEFT / float(objective.curvatures.sum()), 1 / heaviest_row)


def default_steps(plan: Plan) -> int:
    """The length of a run that cannot simply go on until it arrives: a noisy or a decaying one."""
    objective = plan.objective
    steepest, flattest = objective.curvatures[[0, -1]].tolist()
    if plan.batch_size is None:
        # Few rows give the absolute loss long, nearly flat floors; many rows make it smooth.
        return 10_000 if len(objective.problem.y) <= 5_000 or steepest > 20 * flattest else 2_000
    floor = max(objective.problem.least_error, 1e-12 * plan.opening_error)
    shrinkage = np.log(max(plan.opening_error / floor, 10) / (_NOISE_LEFT / 10))
    steps = (
        (1 if objective.is_squared else 3)
        * shrinkage
        / (2 * flattest * min(_quiet_rate(plan), 0.3 / flattest, 1 / steepest))
    )
    return int(rounded_down(float(np.clip(1.3 * steps, 2000 if isinstance(plan.optimizer, Adam) else 200, 100_000)), 2))
