"""“Check my numbers” against loops written as students write them. They share no code with the check's replay."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from benchmarks.measuring import MILLION, Rows, frame, medians, ms
from lsq.solve.descent.gradient_descent import CostConvention
from lsq.teach.homework.check_homework import Check, Mark, check_numbers
from lsq.teach.homework.replay import Loop, Scaler, Scaling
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
    ddof: int = 0
    divisor: float = 1000.0
    converts: bool = True
    start: float = 0.0

    def shift_and_scale(self, a):
        return {
            "none": (0, 1),
            "z-score": (a.mean(axis=0), a.std(axis=0, ddof=self.ddof)),
            "min-max": (a.min(axis=0), a.max(axis=0) - a.min(axis=0)),
            "mean-normalisation": (a.mean(axis=0), a.max(axis=0) - a.min(axis=0)),
            "max": (0, a.max(axis=0)),
            "centre": (a.mean(axis=0), 1),
            "divisor": (0, self.divisor),
        }[self.scaling]

    @np.errstate(all="ignore")
    def run(self, x, y) -> list[float]:
        """The intercept, then the slopes."""
        if self.bug == "header":
            x, y = x[1:], y[1:]
        if self.bug == "swapped":
            x, y = y[:, None], x[:, 0]
        mu, sigma = self.shift_and_scale(x)
        y_mu, y_sigma = self.shift_and_scale(y) if self.scales_y else (0, 1)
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
        """What they fill in."""
        kind = Scaling(self.scaling)
        scaler = Scaler(kind, (self.divisor,)) if kind is Scaling.DIVISOR else Scaler(kind)
        cost = CostConvention.HALF_MSE if self.half else CostConvention.MSE
        return Loop(self.rate, self.steps, cost, scaler, scaler if self.scales_y else Scaler(), (self.start,))


def typed(values: list[float], digits: int, cut: bool = False) -> list[Decimal]:
    context = Context(digits, ROUND_DOWN if cut else ROUND_HALF_EVEN)
    return [Decimal(f"{context.create_decimal(v):.{digits - 1}e}" if math.isfinite(v) else v) for v in values]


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


def marked(size: int, seed: int = 0) -> Counter[str]:
    tally: Counter[str] = Counter()
    for i, (student, x, y) in enumerate(classroom(size, seed)):
        printed = student.run(x, y)
        checks: dict[int, Check] = {
            digits: check_numbers(x, y, typed(printed, digits, cut=i % 3 == 0), student.form()) for digits in (2, 3, 6)
        }
        check, is_right = checks[6], not student.bug
        if is_right:
            tally["right"] += 1
            tally["accepted"] += any(one.slip is None and one.as_stated for one in check.explanations)
            tally["called correct"] += check.mark is Mark.RIGHT
            continue
        tally["wrong"] += 1
        for digits, own in checks.items():
            tally[f"blessed at {digits}"] += own.mark is Mark.RIGHT
        if student.bug in KNOWN:
            is_named = bool(KNOWN[student.bug].intersection(check.slips))
            tally["known"] += 1
            tally["named"] += is_named
            tally["named alone"] += is_named and len(check.explanations) == 1
        else:
            tally["unknown"] += 1
            tally["misnamed"] += check.mark is Mark.EXPLAINED
    return tally


def slips() -> Rows:
    tally = marked(2000)

    def share(part: str, whole: str) -> tuple[str, str, str]:
        return f"{tally[part]:,}", f"of {tally[whole]:,}", f"{tally[part] / tally[whole]:.1%}"

    for digits in (6, 3, 2):
        yield f"Wrong loops called correct, {digits} digits", *share(f"blessed at {digits}", "wrong")
    yield "Known slips named, 6 digits", *share("named", "known")
    yield "Known slips named as the only explanation", *share("named alone", "known")
    yield "Slips off the list taken for something else", *share("misnamed", "unknown")
    yield "Right loops matched", *share("accepted", "right")
    yield "Right loops called correct with no other explanation", *share("called correct", "right")


def speed() -> Rows:
    """Numbers that nothing explains take longest, since every combination is tried."""
    for rows, features in ((100, 5), (100, 30), (MILLION, 5)):
        data = frame(rows, features).to_numpy()
        given = data[:, :-1], data[:, -1], typed([1.2345678] * (features + 1), 6), Loop(1e-6, MILLION)
        [seconds] = medians(lambda given=given: check_numbers(*given), rounds=3)
        yield f"Check 1M steps, {rows:,} × {features}", ms(seconds), "", ""
