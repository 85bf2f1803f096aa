from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from benchmarks.homework import KNOWN, Student, marked, typed
from lsq.base import InputError
from lsq.teach.homework.check_homework import Mark, check_numbers
from lsq.teach.homework.feedback import feedback
from lsq.teach.homework.replay import Loop, Scaler, Scaling
from lsq.teach.homework.slips import Slip
from tests.helpers import noisy_frame

FRAME = noisy_frame(8)
X, Y = FRAME[["a", "b"]].to_numpy(), FRAME.y.to_numpy()
LINE = X[:, :1]
FIVE = np.arange(1.0, 6)[:, None], np.array([2.2, 4.1, 6.3, 7.9, 10.4])


def checked(student, x=LINE, y=Y, form=None, digits=6):
    return check_numbers(x, y, typed(student.run(x, y), digits), form or student.form())


def claims(*texts):
    return [Decimal(text) for text in texts]


@pytest.mark.parametrize("bug", KNOWN)
def test_each_slip_is_named_alone_in_a_short_scaled_run(bug):
    check = checked(Student(0.1, 4, bug, scaling="min-max"), LINE if bug == "swapped" else X)
    assert (check.mark, len(check.explanations)) == (Mark.EXPLAINED, 1)
    assert set(check.slips) <= KNOWN[bug]


@pytest.mark.parametrize("scaling", ["none", "min-max", "max", "divisor"])
@pytest.mark.parametrize("converts", [False, True])
def test_a_right_loop_is_correct(scaling, converts):
    student = Student(1e-4 if scaling == "none" else 0.1, 5, scaling=scaling, divisor=25, converts=converts)
    check = checked(student, X)
    assert check.mark is Mark.RIGHT
    assert ("not converted back" in feedback(check).text) == (scaling != "none" and not converts)


@pytest.mark.parametrize("scaling", ["z-score", "mean-normalisation"])
def test_centring_hides_the_order_of_updates_so_the_next_run_is_unscaled(scaling):
    check = checked(Student(0.1, 5, scaling=scaling, ddof=1))
    assert (check.mark, set(check.slips)) == (Mark.UNDECIDED, {Slip.INTERCEPT_FIRST, Slip.SLOPE_FIRST})
    assert check.trial.unscaled
    assert checked(Student(0.1, check.trial.steps), digits=check.trial.digits).mark is Mark.RIGHT


def test_a_converged_loop_gets_every_explanation_and_a_run_that_tells_them_apart():
    check = check_numbers(*FIVE, claims("0.1200", "2.0200"), Loop(0.01, 1000))
    assert check.mark is not Mark.RIGHT
    assert Slip.SUM in check.slips

    check = checked(Student(0.01, 20_000, "sum"), *FIVE)
    assert check.mark is Mark.UNDECIDED
    assert {Slip.SUM, Slip.HALF_COST, Slip.STEP_MORE, Slip.SLOPE_FIRST} <= set(check.slips)
    assert check.trial.alike == ()
    for bug, slips in (("sum", [Slip.SUM]), ("slopes first", [Slip.SLOPE_FIRST]), ("", [])):
        again = checked(Student(0.01, check.trial.steps, bug), *FIVE, digits=check.trial.digits)
        assert (again.slips, again.mark is Mark.RIGHT) == (slips, not bug)


@pytest.mark.parametrize(("rate", "right_overflows"), [(2e-3, True), (5e-4, False)])
def test_nan_lists_what_overflows(rate, right_overflows):
    assert np.isfinite(Student(rate, 5000).run(LINE, Y)).all() != right_overflows
    check = checked(Student(rate, 5000, "sign"))
    assert check.mark is Mark.OVERFLOW
    assert {Slip.SIGN, Slip.SUM} <= set(check.slips)
    assert any(found.slip is None for found in check.explanations) == right_overflows
    assert bool(feedback(check).rate) == right_overflows


def test_the_limit_belongs_to_the_students_scaling():
    student = Student(1, 3000, scaling="max")
    limit = checked(student).limit
    below, above = (abs(replace(student, rate=share * limit).run(LINE, Y)[1]) for share in (0.99, 1.01))
    assert below < 10 < 1e6 < above


def test_the_tutorials_first_step(reference):
    x, y = np.loadtxt(reference / "tutorial_points.csv", delimiter=",").T

    def check(slope, intercept):
        return check_numbers(x[:, None], y, claims(intercept, slope), Loop(1e-4, 1))

    # After one step, a gradient that is never reset has not yet shown itself.
    assert check("0.73707", "0.014547").slips == [Slip.NOT_RESET]
    assert check("0.73707", "0.014547").explanations[0].slip is None
    assert check("0.36854", "0.007274").slips == [Slip.HALF_COST]
    assert check("0.73707", "0.007330").slips == [Slip.SLOPE_FIRST]
    assert check("0", "0").mark is check("0.7", "0.01").mark is Mark.VAGUE
    assert check("12.34", "5.6").mark is Mark.UNKNOWN


def test_settings_that_were_not_stated_are_found():
    right = feedback(checked(Student(0.1, 5, scaling="divisor"), form=Loop(0.1, 5)))
    assert ["x divided by 1000" in what for _, what in right.explanations] == [True]
    wrong = feedback(checked(Student(0.1, 5, "one fewer", half=True, scaling="max"), form=Loop(0.1, 5)))
    [(name, what)] = wrong.explanations
    assert name == Slip.STEP_FEWER.label
    assert "x scaled by its maximum and the 1/2m cost" in what


def test_a_million_steps_keep_their_digits():
    (x, y), slope, intercept = FIVE, 0.0, 0.0
    rows = list(zip(x[:, 0].tolist(), y.tolist(), strict=True))
    for _ in range(1_000_000):
        d_slope = d_intercept = 0.0
        for a, b in rows:
            miss = slope * a + intercept - b
            d_slope, d_intercept = d_slope + miss * a, d_intercept + miss
        slope, intercept = slope - 1e-8 * 2 / 5 * d_slope, intercept - 1e-8 * 2 / 5 * d_intercept
    assert check_numbers(x, y, typed([intercept, slope], 15), Loop(1e-8, 1_000_000)).mark is Mark.RIGHT


@pytest.mark.parametrize(
    ("loop", "cause"), [(Loop(0, 1), "positive"), (Loop(1, 1, x_scaler=Scaler(Scaling.DIVISOR, (0,))), "by zero")]
)
def test_impossible_settings_are_refused(loop, cause):
    with pytest.raises(InputError, match=cause):
        check_numbers(*FIVE, claims("1", "1"), loop)


def test_a_seeded_class():
    tally = marked(60, seed=3)
    assert [tally[f"blessed at {digits}"] for digits in (2, 3, 6)] == [0, 0, 0]
    assert tally["named"] >= 0.95 * tally["known"] > 0
    assert tally["accepted"] == tally["right"] > 0
