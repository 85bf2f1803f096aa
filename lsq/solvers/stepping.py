"""Take the steps of a descent, at many rates at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsq import progress
from lsq.base import Array, Indices
from lsq.solvers.objective import Batch, Objective
from lsq.solvers.optimizers import Optimizer

BLOW_UP = 1e8  # an open-ended run stops once its squared error has grown this many times


@dataclass(frozen=True, eq=False)
class Plan:
    """A descent with everything decided but the rate."""

    objective: Objective
    optimizer: Optimizer
    start: Array
    steps: int
    until_converged: bool
    batch_size: int | None = None
    seed: int = 0
    half_life: float = np.inf  # of the rate, in steps

    @property
    def opening_error(self) -> float:
        space = self.objective.space
        return max(float(space.mean_square(self.start)), space.problem.magnitude**2)

    def rate_at(self, rate: Array | float, step: int) -> Array | float:
        """The rate of the update that leaves `step`."""
        return rate if self.half_life == np.inf else rate * float(0.5 ** (step / self.half_life))


@dataclass(frozen=True, eq=False)
class Run:
    rate: float
    steps: Indices
    parameters: Array
    arrival: int | None  # the first step that was at the optimum
    overflowed: bool = False


def kept_steps(total: int, whole: int) -> Indices:
    """The first `whole` steps, then ever sparser pairs: an even stride would hide a zigzag."""
    if total <= whole * 2:
        return np.arange(total + 1)
    later = np.geomspace(whole, total, whole // 2).round().astype(int)
    return np.unique(np.concatenate([np.arange(whole), later - 1, later, [total]]))


def batch_rows(rows: int, batch_size: int, seed: int, batches: int) -> Iterator[Indices]:
    """Groups of `batches` batches, cut from one shuffle after another."""
    rng = np.random.default_rng(seed)
    needed = batches * batch_size
    queue = np.zeros(0, dtype=int)
    while True:
        if len(queue) < needed:
            shuffles = -((len(queue) - needed) // rows)
            queue = np.concatenate([queue, *(rng.permutation(rows) for _ in range(shuffles))])
        yield queue[:needed].reshape(batches, batch_size)
        queue = queue[needed:]


def _batches(plan: Plan, per_group: int) -> Iterator[Batch | None]:
    while plan.batch_size is None:
        yield None
    for rows in batch_rows(len(plan.objective.problem.y), plan.batch_size, plan.seed, per_group):
        design, y, shares = plan.objective.batch(rows.ravel())
        yield from zip(design.reshape(*rows.shape, -1), y.reshape(rows.shape), shares.reshape(rows.shape), strict=True)


def walk(plan: Plan, rates: Array, keep: Indices) -> list[Run]:
    """Step in stretches, and look back over each stretch at once for arrival and overflow."""
    objective, size = plan.objective, len(plan.start)
    stretch = 250 if objective.is_squared or plan.batch_size else 10
    stretch = int(np.clip(2_000_000 // (size * max(plan.batch_size or 1, len(rates))), 1, stretch))
    batches = _batches(plan, stretch)

    recorded = np.empty((len(keep), len(rates), size))
    recorded[0] = finals = np.tile(plan.start, (len(rates), 1))
    ends = np.full(len(rates), plan.steps)
    arrivals = np.where(objective.arrived(finals), 0, -1)
    overflowed = np.zeros(len(rates), dtype=bool)
    ceiling = BLOW_UP * plan.opening_error if plan.until_converged else np.inf
    lanes = np.arange(len(rates))
    parameters, state = finals.copy(), plan.optimizer.init(finals)

    for done in range(0, plan.steps, stretch):
        progress.report("Descending", done / plan.steps)
        history = np.empty((min(stretch, plan.steps - done) + 1, *parameters.shape))
        history[0] = parameters
        lane_rates = rates[lanes, None]
        with np.errstate(over="ignore", invalid="ignore"):
            for i in range(1, len(history)):
                gradient = objective.gradient(parameters, next(batches))
                direction, state = plan.optimizer.update(gradient, state, done + i)
                history[i] = parameters = parameters - plan.rate_at(lane_rates, done + i - 1) * direction
            errors = objective.space.mean_square(history)
            # Under another loss each look costs a pass over the rows, so look only at the end.
            looks = slice(None) if objective.is_squared else slice(-1, None)
            there = np.zeros(errors.shape, dtype=bool)
            there[looks] = objective.arrived(history[looks])

        inside = (keep > done) & (keep < done + len(history))
        recorded[np.ix_(np.flatnonzero(inside), lanes)] = history[keep[inside] - done]
        newly = there.any(axis=0) & (arrivals[lanes] < 0)
        arrivals[lanes[newly]] = done + there.argmax(axis=0)[newly]
        broken = ~np.isfinite(errors)
        stops = broken | (errors > ceiling) | (there & plan.until_converged)
        stopped = stops.any(axis=0)
        own = np.arange(len(lanes))
        last = np.where(stopped, stops.argmax(axis=0), len(history) - 1)
        overflowed[lanes] = broken[last, own]
        last = np.maximum(last - broken[last, own], 0)
        finals[lanes], ends[lanes] = history[last, own], done + last
        lanes, parameters = lanes[~stopped], parameters[~stopped]
        state = tuple(part[~stopped] for part in state)
        if not len(lanes):
            break

    return [
        Run(
            float(rates[lane]),
            np.append(keep[keep < end], end),
            np.vstack([recorded[keep < end, lane], finals[lane]]),
            int(arrivals[lane]) if 0 <= arrivals[lane] <= end else None,
            bool(overflowed[lane]),
        )
        for lane, end in enumerate(ends.tolist())
    ]
