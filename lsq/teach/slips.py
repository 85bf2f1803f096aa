"""Check a student's slope and intercept by replaying the usual mistakes."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation

import numpy as np

from lsq import progress
from lsq.base import Array, InputError
from lsq.solvers.descent import Cost
from lsq.wording import quoted

Line = tuple[float, float]  # slope, intercept


@dataclass(frozen=True)
class Homework:
    """Batch descent as a student writes it, on the means that its gradient needs."""

    x: float
    y: float
    xx: float
    xy: float
    rate: float
    steps: int
    start: Line
    first: str = ""  # the parameter that is updated before the other's gradient is taken

    def run(self) -> Line:
        slope, intercept = self.start
        for step in range(self.steps):
            if step % 100_000 == 0:
                progress.report("Replaying the usual slips", step / self.steps)
            new_slope = slope - self.rate * (slope * self.xx + intercept * self.x - self.xy)
            seen_slope = new_slope if self.first == "slope" else slope
            new_intercept = intercept - self.rate * (seen_slope * self.x + intercept - self.y)
            if self.first == "intercept":
                new_slope = slope - self.rate * (slope * self.xx + new_intercept * self.x - self.xy)
            slope, intercept = new_slope, new_intercept
            if not math.isfinite(slope):
                return math.nan, math.nan
        return slope, intercept


@dataclass(frozen=True)
class Check:
    expected: Line
    correct: str  # how the numbers are right, if they are
    slips: list[str]
    limit: float  # of the rate, on raw features

    @property
    def overflows(self) -> bool:
        return not math.isfinite(sum(self.expected))


def check_numbers(
    x: Array, y: Array, typed: tuple[str, str], rate: float, steps: int, cost: Cost, start: Line = (0, 0)
) -> Check:
    """`typed` is the slope and the intercept as text, since their digits set the tolerance."""
    if not 0 < rate < math.inf:
        raise InputError("The learning rate must be a positive number.")
    claims = [read_claim(text) for text in typed]

    def homework(x: Array, y: Array) -> Homework:
        of_x, of_y, of_xx, of_xy = (float(np.mean(values)) for values in (x, y, x * x, x * y))
        return Homework(of_x, of_y, of_xx, of_xy, 2 * cost.multiplier * rate, steps, start)

    def matches(line: Line) -> bool:
        return all(_agrees(value, claim) for value, claim in zip(line, claims, strict=True))

    right = homework(x, y)
    expected = right.run()
    steepest = np.linalg.eigvalsh([[1, right.x], [right.x, right.xx]])[-1]
    limit = float(1 / (cost.multiplier * steepest))
    if matches(expected):
        return Check(
            expected,
            "Correct." if math.isfinite(sum(expected)) else "Your code is right, but the rate is too high.",
            [],
            limit,
        )

    other = "1/2m" if cost is Cost.MSE else "1/m"
    sequential = "You updated the {} first and used its new value in the other gradient. Compute both, then update."
    summed = "You summed over the rows where the gradient takes their mean. Divide by m."
    variants = [
        (
            f"You used the {other} convention, so each step is {'half' if cost is Cost.MSE else 'twice'} as long. "
            "That is fine if your course defines the cost so.",
            replace(right, rate=right.rate * (0.5 if cost is Cost.MSE else 2)),
        ),
        (summed, replace(right, rate=2 * rate * len(x))),
        (summed, replace(right, rate=rate * len(x))),
        (sequential.format("slope"), replace(right, first="slope")),
        (sequential.format("intercept"), replace(right, first="intercept")),
        ("A sign is flipped, so you step uphill. Subtract the gradient.", replace(right, rate=-right.rate)),
        ("You took one step more than you think. Check the loop's bounds.", replace(right, steps=steps + 1)),
        ("You took one step fewer than you think. Check the loop's bounds.", replace(right, steps=steps - 1)),
        ("x and y are swapped.", homework(y, x)),
        ("The first row was lost as a header. Read the file with header=None.", homework(x[1:], y[1:])),
    ]
    slips = [message for message, variant in variants if matches(variant.run())]
    for centre, spread in ((x.mean(), x.std()), (x.mean(), x.std(ddof=1)), (x.min(), np.ptp(x))):
        slope, intercept = homework((x - centre) / spread, y).run()
        if matches((slope / float(spread), intercept - slope * float(centre / spread))):
            return Check(expected, "Correct, for scaled features converted back to the file's units.", [], limit)
        if matches((slope, intercept)):
            slips.append(
                "These belong to the scaled feature and were not converted back. Divide the slope by the "
                "feature's spread, then subtract that slope times the feature's centre from the intercept."
            )
    return Check(expected, "", list(dict.fromkeys(slips)), limit)


def read_claim(text: str) -> Decimal:
    try:
        return Decimal(text.strip().replace("−", "-").replace(",", "."))
    except InvalidOperation:
        raise InputError(f"{quoted(text)} is not a number.") from None


def _agrees(value: float, claim: Decimal) -> bool:
    """Whether the value, rounded or cut off at the claim's last digit, gives the claim."""
    if not (claim.is_finite() and math.isfinite(value)):
        return not claim.is_finite() and not math.isfinite(value)
    unit = float(f"1e{claim.as_tuple().exponent}")
    rounding = 1e-11 * abs(value)  # their sums run in another order
    overshoot = (value - float(claim)) * (-1 if claim.is_signed() else 1)
    return -unit / 2 - rounding <= overshoot < unit + rounding
