from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from benchmarks.homework import KNOWN, Student, marked, typed
from lsq.base import InputError
from lsq.teach.homework.check_homework import Mark, check_numbers
from lsq.teach.homework.feedback import feedback
from lsq.teach.homework.replay import Loop, Scaler
from lsq.teach.homework.scaling import Scaling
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


@pytest.mark.parametrize("scaling", ["z-score", "mean-normalisation", "centre"])
@pytest.mark.parametrize("unit", [1, 1e4])
def test_centred_work_is_correct_and_the_next_run_rules_out_the_order_of_updates(scaling, unit):
    x, student = LINE * unit, Student(1e-3 / unit**2 if scaling == "centre" else 0.1, 5, scaling=scaling, ddof=1)
    check = checked(student, x)
    assert check.mark is Mark.RIGHT and {Slip.INTERCEPT_FIRST, Slip.SLOPE_FIRST} <= set(check.slips)
    assert feedback(check).title == "Correct."
    run = check.next_run
    for bug, slips in (("intercept first", [Slip.INTERCEPT_FIRST]), ("slopes first", [Slip.SLOPE_FIRST]), ("", [])):
        again = checked(replace(student, bug=bug).following(run.loop), x, digits=run.digits)
        assert (again.slips, again.mark is Mark.RIGHT) == (slips, not bug)


def test_a_converged_loop_is_correct_and_the_next_run_rules_out_the_rest():
    student = Student(0.01, 20_000, "sum")
    check = checked(student, *FIVE)
    assert check.mark is Mark.RIGHT
    assert {Slip.SUM, Slip.HALF_COST, Slip.STEP_MORE, Slip.SLOPE_FIRST} <= set(check.slips)
    run = check.next_run
    for bug, slips in (("sum", [Slip.SUM]), ("slopes first", [Slip.SLOPE_FIRST]), ("", [])):
        again = checked(replace(student, bug=bug).following(run.loop), *FIVE, digits=run.digits)
        assert (again.slips, again.mark is Mark.RIGHT) == (slips, not bug)


@pytest.mark.parametrize(("x", "y"), [FIVE, (X, Y), (X + 1e4, Y)])
def test_the_exact_answer_is_not_blamed_on_a_slip(x, y):
    exact = np.linalg.lstsq(np.c_[np.ones(len(y)), x], y)[0].tolist()
    check = check_numbers(x, y, typed(exact, 6), Loop(0.01, 1000))
    assert check.mark is Mark.EXACT
    assert "exact least-squares answer" in feedback(check).title and not feedback(check).explanations


@pytest.mark.parametrize(
    ("intercept", "slope", "mark"),
    [
        ("450600", "134.5", Mark.RIGHT),
        ("450640", "135", Mark.RIGHT),
        ("451000", "134.53", Mark.RIGHT),
        ("450643", "134.5", Mark.RIGHT),
        ("450000", "130", Mark.VAGUE),
        ("450700", "134.5", Mark.EXPLAINED),
        ("450601", "134.5", Mark.UNKNOWN),
        ("450600.0", "134.5", Mark.UNKNOWN),
    ],
)
def test_the_zeros_that_end_a_whole_number_may_only_hold_places(intercept, slope, mark):
    x = FIVE[0]
    assert check_numbers(x, 450643.7 + 134.53 * x[:, 0], claims(intercept, slope), Loop(0.05, 5000)).mark is mark


@pytest.mark.parametrize(
    ("true", "shown", "is_right"),
    [
        ((0, 2), ("0.0", "2.0"), True),
        ((0, 2.34567), ("0", "2.34567"), True),
        ((0.0889, 1.4777), ("0.09", "1.48"), True),
        ((0.3, 2.34567), ("0", "2.34567"), False),
        ((0.04, 2.34567), ("0.0", "2.34567"), False),
        ((0.9993, 2.34567), ("1", "2.34567"), False),
        ((1.2, 2.3), ("1", "2"), False),
    ],
)
def test_a_short_number_counts_if_it_is_exact_or_rounded_like_the_others(true, shown, is_right):
    x = FIVE[0]
    check = check_numbers(x, true[0] + true[1] * x[:, 0], claims(*shown), Loop(0.05, 5000))
    assert check.mark is (Mark.RIGHT if is_right else Mark.VAGUE)


@pytest.mark.parametrize(("rate", "right_overflows"), [(2e-3, True), (5e-4, False)])
def test_nan_lists_what_overflows(rate, right_overflows):
    assert np.isfinite(Student(rate, 5000).run(LINE, Y)).all() != right_overflows
    check = checked(Student(rate, 5000, "sign"))
    assert check.mark is Mark.OVERFLOW
    assert {Slip.SIGN, Slip.SUM} <= set(check.slips)
    assert any(found.slip is None for found in check.explanations) == right_overflows
    assert bool(feedback(check).rate_warning) == right_overflows


def test_the_answer_is_not_called_correct_at_a_rate_where_rounding_makes_a_real_loop_overflow():
    student = Student(2.0, 1000, scaling="centre", scales_y=True, converts=False)
    x = LINE / 50
    assert np.isnan(student.run(x, Y)).any()
    assert checked(replace(student, rate=0.5), x, form=student.form()).mark is Mark.EXACT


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
    tally = marked(30, seed=3)
    assert tally["false yes"] == 0 < tally["wrong"]
    assert tally["named"] >= 0.95 * tally["known"] > 0
    assert tally["correct at 4"] == tally["correct at 6"] == tally["right"] - tally["overflowed"] > 0
    assert tally["settled"] == tally["look-alike"] > 0
