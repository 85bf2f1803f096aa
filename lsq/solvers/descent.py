"""Gradient descent: its settings, and from them a plan, a run and a Fit."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lsq.base import MAX_STEPS, Array, InputError
from lsq.model.problem import Problem
from lsq.solvers.contraction import leap, steps_needed
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.losses import Absolute, Cost, Huber, LossName, Tukey
from lsq.solvers.objective import Objective
from lsq.solvers.optimizers import Adam, Momentum, Optimizer, OptimizerName, Plain
from lsq.solvers.rates import default_rate, default_steps, exact_rates, has_closed_form
from lsq.solvers.result import Fit, Status, Trace, Verdict
from lsq.solvers.reweighting import best_solution, make_loss
from lsq.solvers.stepping import Plan, Run, kept_steps, walk
from lsq.solvers.verdict import judge
from lsq.wording import listing, number, quoted

_WHOLE_STEPS = 1_000
_LONGEST_WALK = 500  # beyond this a plain run is computed in closed form


@dataclass(frozen=True)
class Descent:
    """None leaves the rate, the number of steps or the start to be chosen from the data."""

    rate: float | None = None
    steps: int | None = None
    start: tuple[float, ...] | None = None  # in the file's units
    scale: bool = True
    cost: Cost = Cost.MSE
    optimizer: OptimizerName = OptimizerName.PLAIN
    loss: LossName = LossName.SQUARED
    batch_size: int | None = None
    seed: int = 0
    decay: bool = False

    def __post_init__(self) -> None:
        if self.rate is not None and not 1e-300 <= self.rate <= 1e300:
            raise InputError("The learning rate must be a positive number.")
        if self.steps is not None and self.steps not in range(MAX_STEPS + 1):
            raise InputError(f"The number of steps must be a whole number from 0 to {MAX_STEPS:,}.")
        if self.batch_size is not None and (self.batch_size < 1 or self.batch_size % 1):
            raise InputError("The batch size must be a whole number, 1 or more.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}.")
        if not all(abs(value) < 1e100 for value in self.start or ()):
            raise InputError("The start must be ordinary numbers, below 1e100.")

    def plan(self, problem: Problem) -> Plan:
        objective = Objective(Coordinates(problem, self.scale), make_loss(problem, self.loss), self.cost.multiplier)
        optimizers: dict[OptimizerName, Optimizer] = {
            OptimizerName.PLAIN: Plain(),
            OptimizerName.MOMENTUM: Momentum(),
            OptimizerName.ADAM: Adam(1e-8 * min(problem.magnitude, 1.0)),
        }
        batch_size = int(self.batch_size) if self.batch_size and self.batch_size < len(problem.y) else None
        open_ended = self.steps is None
        plan = Plan(objective, optimizers[self.optimizer], self._start(objective), 0, open_ended, batch_size, self.seed)

        # At a steady rate these runs may never settle, so an open-ended one always decays.
        corners = self.loss is LossName.ABSOLUTE
        restless = self.optimizer is OptimizerName.ADAM and bool(batch_size or not objective.is_squared)
        decays = self.decay or (open_ended and (corners or restless))
        if self.steps is not None:
            steps = int(self.steps)
        elif batch_size or decays:
            steps = default_steps(plan) * (3 if batch_size and self.decay else 1)
        else:
            steps = MAX_STEPS if has_closed_form(plan) else 50_000 if objective.is_squared else 10_000
        halvings = 7 if batch_size else 27 if corners else 10
        return replace(plan, steps=steps, half_life=max(steps, 1) / halvings if decays else math.inf)

    def _start(self, objective: Objective) -> Array:
        space, names = objective.space, objective.problem.names
        if self.start is not None:
            if len(self.start) != len(names):
                raise InputError(f"The start needs one number each for {listing(map(quoted, names))}.")
            return space.from_coefficients(np.array(self.start, dtype=float))
        if objective.is_squared:
            return np.zeros(len(names))
        # Far from the data, Huber's loss has a weak gradient and Tukey's has none.
        robust = space.from_solution(best_solution(objective.problem, Absolute()))
        pulled = np.linalg.norm(space.factor @ (space.least_squares - robust))
        too_far = isinstance(objective.loss, Huber) and pulled > 5 * objective.loss.threshold
        return robust if too_far or isinstance(objective.loss, Tukey) else space.least_squares

    def solve(self, problem: Problem) -> Fit:
        plan = self.plan(problem)
        objective = plan.objective
        rates = np.array([self.rate or default_rate(plan)])
        needed = float(steps_needed(plan, rates)[0]) if has_closed_form(plan) else None
        if needed is not None and min(plan.steps, needed if plan.until_converged else math.inf) > _LONGEST_WALK:
            [run] = leap(plan, rates, np.array([needed]), _WHOLE_STEPS)
        else:
            # Each recorded loss costs a pass over the rows, unless the loss is squared.
            whole = int(np.clip(5e7 // max(objective.rows_per_pass, 1), 20, _WHOLE_STEPS))
            [run] = walk(plan, rates, kept_steps(plan.steps, whole))
        losses = objective.cost(run.parameters)
        end = run.parameters[-1]
        verdict = self._tailored(judge(plan, run, losses, needed, objective.nearest_optimum(end)), plan, run)
        return Fit(
            problem,
            replace(self, rate=run.rate),
            verdict,
            objective.space.solution(end),
            objective.space.coefficients(end),
            Trace(run.steps, run.parameters, losses),
            self._caveat(verdict),
        )

    def _tailored(self, verdict: Verdict, plan: Plan, run: Run) -> Verdict:
        """Add what only the settings tell: a rate that works, or that nothing is left to change."""
        if verdict.status is Status.DIVERGED and not exact_rates(plan) and run.rate > default_rate(plan):
            return replace(verdict, detail=f"{verdict.detail[:-1]} to about {number(default_rate(plan))}.")
        if verdict.fix and replace(self, **verdict.fix.changes) == self:
            curvatures = plan.objective.curvatures
            why = " The terms are so nearly collinear that descent crawls along the valley; OLS has no such trouble."
            return replace(verdict, detail=verdict.detail + why * bool(curvatures[0] > 100 * curvatures[-1]), fix=None)
        return verdict

    def _caveat(self, verdict: Verdict) -> str:
        if self.loss is not LossName.SQUARED:
            return f"this run minimises the {self.loss.label} loss"
        return {Status.OK: "", Status.DIVERGED: "this run diverged"}.get(verdict.status, "this run has not converged")


TEXTBOOK = Descent(rate=0.0001, steps=10, scale=False)
