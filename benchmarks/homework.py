"""This runs “Check my numbers” against loops written as students write them. They share no code with it."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from benchmarks.measuring import MILLION, Rows, frame, medians, ms
from lsq.solve.descent.gradient_descent import CostConvention
from lsq.teach.homework.check_homework import Check, Mark, check_numbers
from lsq.teach.homework.replay import Loop, Scaler
from lsq.teach.homework.scaling import Scaling
from lsq.teach.homework.slips import Slip

# Each bug, and the slips that count as naming it.
KNOWN = {
    "other cost": {Slip.HALF_COST, Slip.WHOLE_COST},
    "sum": {Slip.SUM},
    "bare sum": {Slip.SUM},
    "intercept first": {Slip.INTERCEPT_FIRST},
    "slopes first": {Slip.SLOPE_FIRST},
    "theta in place": {Slip.INTERCEPT_FIRST},
    "sign": {Slip.SIGN},
    "one more": {Slip.STEP_MORE},
    "one fewer": {Slip.STEP_FEWER},
    "not reset": {Slip.NOT_RESET},
    "no x": {Slip.NO_X},
    "no intercept": {Slip.NO_INTERCEPT},
    "header": {Slip.HEADER},
    "from row 1": {Slip.FIRST_ROW},
    "to row m - 1": {Slip.LAST_ROW},
    "swapped": {Slip.SWAPPED},
    "theta misread": {Slip.ANSWERS},
    "half converted": {Slip.HALF_CONVERTED},
}
# These are not on the check's list, so it cannot name them, but it must not call them correct.
UNKNOWN = ("update per row", "m - 1", "absolute error", "2 on the slope only", "stale error", "rate decays")


@dataclass(frozen=True)
class Student:
    rate: float
    steps: int
    bug: str = ""
    half: bool = False  # the 1/2m cost
    scaling: str = "none"
    scales_y: bool = False
    y_scaling: str = ""  # if it is not that of x
    ddof: int = 0
    divisor: float = 1000.0
    converts: bool = True
    start: float = 0.0

    def shift_and_scale(self, a, scaling=""):
        return {
            "none": (0, 1),
            "z-score": (a.mean(axis=0), a.std(axis=0, ddof=self.ddof)),
            "min-max": (a.min(axis=0), a.max(axis=0) - a.min(axis=0)),
            "mean-normalisation": (a.mean(axis=0), a.max(axis=0) - a.min(axis=0)),
            "max": (0, a.max(axis=0)),
            "centre": (a.mean(axis=0), 1),
            "divisor": (0, self.divisor),
        }[scaling or self.scaling]

    @np.errstate(all="ignore")
    def run(self, x, y) -> list[float]:
        """Return the intercept, then the slopes."""
        if self.bug == "header":
            x, y = x[1:], y[1:]
        if self.bug == "swapped":
            x, y = y[:, None], x[:, 0]
        mu, sigma = self.shift_and_scale(x)
        y_mu, y_sigma = self.shift_and_scale(y, self.y_scaling) if self.scales_y else (0, 1)
        b, w = self.descend((x - mu) / sigma, (y - y_mu) / y_sigma)
        if self.converts:
            w = w * y_sigma / sigma
            b = b * y_sigma + y_mu - (0 if self.bug == "half converted" else np.sum(w * mu))
        theta = [float(b), *w.tolist()]
        return [*theta[1:], theta[0]] if self.bug == "theta misread" else theta

    def descend(self, x, y):
        bug, alpha, (m, n) = self.bug, self.rate, x.shape
        two = 1 if self.half != (bug == "other cost") else 2
        k = {"sum": two, "bare sum": 1, "m - 1": two / (m - 1), "sign": -two / m}.get(bug, two / m)
        rows = {"from row 1": slice(1, m), "to row m - 1": slice(0, m - 1)}.get(bug, slice(0, m))
        x, y = x[rows], y[rows]
        w, b, dw, db = np.full(n, self.start), self.start, np.zeros(n), 0.0
        for step in range(1 if bug == "one fewer" else 0, self.steps + (bug == "one more")):
            if bug == "update per row":
                for i in range(m):
                    miss = x[i] @ w + b - y[i]
                    w, b = w - alpha * k * miss * x[i], b - alpha * k * miss
                continue
            if bug == "theta in place":
                b -= alpha * k * np.sum(x @ w + b - y)
                for j in range(n):
                    w[j] -= alpha * k * np.sum((x @ w + b - y) * x[:, j])
                continue
            if bug != "stale error" or step == 0:
                error = x @ w + b - y
            if bug == "absolute error":
                error = np.sign(error)
            if bug != "not reset":
                dw, db = np.zeros(n), 0.0
            if bug == "intercept first":
                b -= alpha * k * np.sum(error)
                w = w - alpha * k * (x.T @ (x @ w + b - y))
                continue
            dw = dw + k * (np.sum(error) if bug == "no x" else x.T @ error)
            w = w - alpha * dw
            if bug == "slopes first":
                error = x @ w + b - y
            db += k * np.sum(error) / (2 if bug == "2 on the slope only" else 1)
            if bug != "no intercept":
                b -= alpha * db
            if bug == "rate decays":
                alpha *= 0.99
        return b, w

    def form(self) -> Loop:
        """Return what they fill in."""
        kind = Scaling(self.scaling)
        scaler = Scaler(kind, (self.divisor,)) if kind is Scaling.DIVISOR else Scaler(kind)
        cost = CostConvention.HALF_MSE if self.half else CostConvention.MSE
        return Loop(self.rate, self.steps, cost, scaler, scaler if self.scales_y else Scaler(), (self.start,))

    def following(self, loop: Loop) -> "Student":
        """Return the same code with the settings that the check suggested."""
        y_scaling = (self.y_scaling or self.scaling) if self.scales_y else ""
        return replace(self, rate=loop.rate, steps=loop.steps, scaling=str(loop.x_scaler.kind), y_scaling=y_scaling)


def typed(values: list[float], digits: int, cut: bool = False) -> list[Decimal]:
    context = Context(digits, ROUND_DOWN if cut else ROUND_HALF_EVEN)
    # Written out in full, as people do, so that a large number ends in zeros that only hold places.
    return [Decimal(f"{context.create_decimal(v):f}" if math.isfinite(v) else v) for v in values]


def classroom(size: int, seed: int = 0) -> Iterator[tuple[Student, np.ndarray, np.ndarray]]:
    """A fifth are right. The rates run from crawling to diverging, and the runs from one step to converged."""
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    for _ in range(size):
        bug = rng.choices(["", rng.choice(list(KNOWN)), rng.choice(UNKNOWN)], [2, 6, 2])[0]
        m, n = rng.choice([5, 12, 47, 100]), 1 if bug == "swapped" else rng.choice([1, 1, 2, 3])
        units = np.array([rng.choice([1, 10, 100, 3000]) for _ in range(n)])
        x = (numbers.uniform(rng.choice([-0.5, 0, 0.3]), 1, (m, n)) * units).round(3)
        y = ((5 + x / units @ numbers.normal(0, 5, n) + numbers.normal(0, 1, m)) * rng.choice([1, 1000])).round(2)
        scaling = rng.choice(["none"] * 4 + list(Scaling)[1:])
        if bug == "half converted":
            scaling = rng.choice(["z-score", "min-max", "mean-normalisation"])
        habits = {
            "half": rng.random() < 0.5,
            "scaling": str(scaling),
            "scales_y": rng.random() < 0.25,
            "ddof": rng.choice([0, 1]),
            "divisor": rng.choice([10, 250, 1000]),
            "converts": bug == "half converted" or rng.random() < 0.5,
            "start": rng.choice([0.0, 0.0, 0.0, 1.0]),
        }
        mu, sigma = Student(0, 0, **habits).shift_and_scale(x)
        steepest = np.linalg.norm(np.c_[np.ones(m), (x - mu) / sigma], 2) ** 2 / m
        rate = float(f"{10 ** rng.uniform(-2.5, 0.3) / steepest:.1g}")
        steps = rng.choice([2, 10, 100] if bug == "update per row" else [2, 3, 10, 100, 400, 1000, 1500])
        yield Student(rate, steps, bug, **habits), x, y


def is_printed_by_a_right_loop(student: Student, x, y, numbers: list[Decimal], digits: int) -> bool:
    """Return whether the student's code without its bug prints these numbers, to the last digit or to 7 digits."""
    for ddof in (0, 1):
        for converts in (False, True):
            right = np.array(replace(student, bug="", ddof=ddof, converts=converts).run(x, y))
            sizes = np.maximum(np.abs(right), np.abs(np.array(numbers, dtype=float)))
            allowed = 10.0 ** (1 - digits) * sizes + 1e-9 * max(sizes.max(), np.abs(y).max())
            # A zero has no significant digits, so it is as exact as the places of the others.
            places = max(10.0 ** number.as_tuple().exponent for number in numbers if number)
            allowed = np.where([number == 0 for number in numbers], min(places, 1) / 2, allowed)
            if np.all(np.abs(right - np.array(numbers, dtype=float)) <= allowed):
                return True
    return False


def marked(size: int, seed: int = 0) -> Counter[str]:
    """Count how the check marks a generated class, and what happens when they make the run that it suggests."""
    tally: Counter[str] = Counter()
    for i, (student, x, y) in enumerate(classroom(size, seed)):
        printed = student.run(x, y)
        numbers = {digits: typed(printed, digits, cut=i % 3 == 0) for digits in (2, 3, 4, 6)}
        checks = {digits: check_numbers(x, y, own, student.form()) for digits, own in numbers.items()}
        check = checks[6]
        if check.mark is Mark.RIGHT and check.slips and student.bug not in UNKNOWN:
            tally["look-alike"] += 1
            tally["settled"] += _is_settled(student, x, y, check)
        if not student.bug:
            tally["right"] += 1
            tally["overflowed"] += check.mark is Mark.OVERFLOW
            for digits, own in checks.items():
                tally[f"correct at {digits}"] += own.mark is Mark.RIGHT
            continue
        tally["wrong"] += 1
        for digits, own in checks.items():
            is_yes = own.mark is Mark.RIGHT
            tally["false yes"] += is_yes and not is_printed_by_a_right_loop(student, x, y, numbers[digits], digits)
        if student.bug in KNOWN:
            is_named = bool(KNOWN[student.bug].intersection(check.slips))
            tally["known"] += 1
            tally["named"] += is_named
            tally["named alone"] += is_named and len(check.explanations) == 1
        else:
            tally["unknown"] += 1
            tally["misnamed"] += check.mark is Mark.EXPLAINED
    return tally


def _is_settled(student: Student, x, y, check: Check) -> bool:
    """Return whether the suggested run clears right code of every slip, and names the slip in wrong code."""
    if (run := check.next_run) is None:
        return False
    again = check_numbers(x, y, typed(student.following(run.loop).run(x, y), run.digits), run.loop)
    if student.bug:
        return again.mark is not Mark.RIGHT and bool(KNOWN[student.bug].intersection(again.slips))
    return again.mark is Mark.RIGHT and not again.slips


def slips() -> Rows:
    tally = marked(1000)

    def share(part: str, whole: str) -> tuple[str, str, str]:
        return f"{tally[part]:,}", f"of {tally[whole]:,}", f"{tally[part] / tally[whole]:.1%}"

    for digits in (6, 4, 3):
        yield f"Right loops called correct, {digits} digits", *share(f"correct at {digits}", "right")
    yield "Right loops that overflow", *share("overflowed", "right")
    yield "Numbers of no right loop called correct, 2 to 6 digits", *share("false yes", "wrong")
    yield "Look-alikes settled by the suggested run", *share("settled", "look-alike")
    yield "Known slips named, 6 digits", *share("named", "known")
    yield "Known slips named as the only explanation", *share("named alone", "known")
    yield "Slips off the list taken for something else", *share("misnamed", "unknown")


def speed() -> Rows:
    """Numbers that nothing explains take longest, since every combination is tried."""
    for rows, features in ((100, 5), (100, 30), (MILLION, 5)):
        data = frame(rows, features).to_numpy()
        given = data[:, :-1], data[:, -1], typed([1.2345678] * (features + 1), 6), Loop(1e-6, MILLION)
        [seconds] = medians(lambda given=given: check_numbers(*given), rounds=3)
        yield f"Check 1M steps, {rows:,} × {features}", ms(seconds), "", ""
