"""The usual mistakes in a first gradient descent, each as a change to the right loop."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum

from lsq.solve.descent.gradient_descent import CostConvention
from lsq.teach.homework.replay import Data, Loop, Order, Rows


class Slip(Enum):
    HALF_COST = "the 1/2m cost", "Each step is half as long. That is fine if your course defines the cost so."
    WHOLE_COST = "the 1/m cost", "Each step is twice as long. That is fine if your course defines the cost so."
    SUM = "a sum in place of the mean", "Divide the gradient by the number of rows, m."
    INTERCEPT_FIRST = "the intercept updated first", "Compute every gradient from the old values, then update."
    SLOPE_FIRST = "the slope updated first", "Compute every gradient from the old values, then update."
    SIGN = "a flipped sign", "With error = prediction − y, subtract the gradient. With y − prediction, add it."
    STEP_MORE = "one step too many", "Check the loop's bounds."
    STEP_FEWER = "one step too few", "Check the loop's bounds: range(1, n) runs n − 1 times."
    NOT_RESET = "a gradient that is never reset", "Set it to 0 at the start of every step."
    NO_X = "no x in the slope's gradient", "Multiply each row's error by its x."
    NO_INTERCEPT = "an intercept that is never updated", "Update it too, or add a column of ones."
    HEADER = "the first row lost", "If the file has no header, read it with header=None. Count the rows you read."
    FIRST_ROW = "a sum that skips the first row", "Rows are counted from 0: use range(m)."
    LAST_ROW = "a sum that skips the last row", "range(m) already stops at m − 1."
    SWAPPED = "x and y swapped", "Check which column is which."
    ANSWERS = "the intercept and a slope mixed up", "Check which number is which: theta[0] is usually the intercept."
    HALF_CONVERTED = (
        "an intercept that is not converted back",
        "Subtract from it each converted slope times what you subtracted from that feature.",
    )

    def __init__(self, label: str, remedy: str) -> None:
        self.label, self.remedy = label, remedy


def other_cost(loop: Loop) -> Loop:
    return replace(loop, cost=CostConvention.HALF_MSE if loop.cost is CostConvention.MSE else CostConvention.MSE)


def slipped(loop: Loop, data: Data) -> Iterator[tuple[Slip, Loop]]:
    """A slip comes once for each way in which it is commonly written."""
    rows = data.count
    yield Slip.HALF_COST if loop.cost is CostConvention.MSE else Slip.WHOLE_COST, other_cost(loop)
    # Whoever drops the m may drop or keep the 2 that stood with it.
    yield Slip.SUM, replace(loop, gain=rows)
    yield Slip.SUM, replace(other_cost(loop), gain=rows)
    yield Slip.INTERCEPT_FIRST, replace(loop, order=Order.INTERCEPT_THEN_SLOPES)
    yield Slip.SLOPE_FIRST, replace(loop, order=Order.SLOPES_THEN_INTERCEPT)
    if data.size > 2:
        yield Slip.INTERCEPT_FIRST, replace(loop, order=Order.EACH_FROM_INTERCEPT)
        yield Slip.SLOPE_FIRST, replace(loop, order=Order.EACH_TO_INTERCEPT)
    yield Slip.SIGN, replace(loop, gain=-1)
    yield Slip.STEP_MORE, replace(loop, extra_steps=1)
    yield Slip.STEP_FEWER, replace(loop, extra_steps=-1)
    # A total that is divided in place hands on only a part of itself.
    for carry in (1, 2 * loop.cost.multiplier / rows):
        yield Slip.NOT_RESET, replace(loop, carry=carry)
    yield Slip.NO_X, replace(loop, multiplies_by_x=False)
    yield Slip.NO_INTERCEPT, replace(loop, moves_intercept=False)
    yield Slip.HEADER, replace(loop, read=Rows.BUT_FIRST)
    yield Slip.FIRST_ROW, replace(loop, summed=Rows.BUT_FIRST, gain=1 - 1 / rows)
    yield Slip.LAST_ROW, replace(loop, summed=Rows.BUT_LAST, gain=1 - 1 / rows)
    if data.size == 2:
        yield Slip.SWAPPED, replace(loop, swaps_columns=True)
    yield Slip.ANSWERS, replace(loop, swaps_answers=True)
    if data.scales(loop)[0][:-1].any():
        yield Slip.HALF_CONVERTED, replace(loop, converts_intercept=False)
