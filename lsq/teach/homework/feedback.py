"""A Check in words."""

from dataclasses import dataclass

from lsq.base import Array
from lsq.messages import listing
from lsq.solve.descent.gradient_descent import CostConvention
from lsq.teach.homework.check_homework import Check, Explanation, Mark, overflows
from lsq.teach.homework.replay import Loop, Scaler, Scaling
from lsq.wording import count, number, rounded_down

SCALINGS = {
    Scaling.NONE: "none",
    Scaling.Z_SCORE: "z-score: (x − mean) / std",
    Scaling.MIN_MAX: "min-max: (x − min) / range",
    Scaling.MEAN: "mean normalisation: (x − mean) / range",
    Scaling.MAX: "x / max",
    Scaling.CENTRE: "centring: x − mean",
    Scaling.DIVISOR: "x / a number",
}
_MORE_DIGITS = "Type 6 or more significant digits of each number, with any zeros at the end."


@dataclass(frozen=True)
class Feedback:
    tone: str
    title: str
    text: str
    explanations: list[tuple[str, str]]  # what gives these numbers, and what to do about it
    next_run: str
    rate: str  # a warning, if it is too high
    right: list[tuple[str, Array]]  # what a right loop prints, in each form


def feedback(check: Check) -> Feedback:
    loop = check.right[0][0]
    tone, title, text = _verdict(check, loop)
    listed = [] if check.mark is Mark.RIGHT else [_explained(found, check) for found in check.explanations]
    return Feedback(tone, title, text, listed, _next_run(check, loop), _rate(check, loop), _right(check))


def _verdict(check: Check, loop: Loop) -> tuple[str, str, str]:
    found = check.explanations
    match check.mark:
        case Mark.RIGHT:
            text = "A right loop gives these numbers, and none of the slips that we know does."
            tone = "warning" if loop.rate > check.limit else "good"
            return tone, "Correct.", text + _units(found[0])
        case Mark.UNDECIDED:
            slips = count(len(check.slips), "slip")
            text = f"A right loop gives them, but so {'does' if len(check.slips) == 1 else 'do'} {slips}."
            return "note", "These numbers cannot show that your code is right.", text + _units(found[0])
        case Mark.VAGUE:
            return "note", "Too few digits to tell.", _MORE_DIGITS
        case Mark.OVERFLOW:
            causes = (
                "Here is what overflows at this rate and number of steps."
                if found
                else "At this rate and number of steps, neither a right loop nor any slip that we know overflows."
            )
            other = "A blank cell read as NaN, or a division by zero, gives NaN too."
            return "warning", "NaN or infinity proves nothing about your code.", f"{causes} {other}"
        case Mark.EXPLAINED:
            title = f"Your numbers match {count(len(found), 'explanation')}, below."
            return "warning", title, "With the settings above, a right loop gives other numbers."
        case Mark.UNKNOWN:
            text = "Check the rate, the steps, the scaling and the start."
            fewer = " Then try a single step, which you can work out by hand." if loop.steps > 1 else ""
            return "error", "Neither a right loop nor any slip that we know gives these numbers.", text + fewer


def _units(found: Explanation) -> str:
    if not found.matches[0].loop.is_scaled:
        return ""
    forms = {match.is_converted for match in found.matches}
    if forms == {False}:
        return " Your numbers belong to the scaled data, and are not converted back to the file's units."
    return " Your numbers are converted back to the file's units." if forms == {True} else ""


def _name(found: Explanation) -> str:
    return found.slip.label if found.slip else "a right loop" if found.as_stated else "other settings"


def _explained(found: Explanation, check: Check) -> tuple[str, str]:
    stated = check.right[0][0]
    name = found.slip.label if found.slip else "a right loop"
    remedy = found.slip.remedy if found.slip else ""
    if found.as_stated:
        return name, remedy or ("Lower the rate." if stated.rate > check.limit else "Nothing to fix.")
    differences = [_differences(match.assumed, stated) for match in found.matches]
    nearest = dict.fromkeys(" and ".join(one) for one in differences if len(one) == min(map(len, differences)))
    with_others = f"It matches with {', or with '.join(nearest)}. If that is what you did, say so above."
    return name if found.slip else "a right loop with other settings", f"{remedy} {with_others}".strip()


def _differences(loop: Loop, stated: Loop) -> list[str]:
    def scaled(column: str, scaler: Scaler) -> str:
        if scaler.kind is Scaling.NONE:
            return f"{column} not scaled"
        if scaler.kind is Scaling.DIVISOR:
            return f"{column} divided by {'; '.join(number(divisor, 8) for divisor in scaler.divisors)}"
        if scaler.kind is Scaling.CENTRE:
            return f"{column} centred"
        way = "its maximum" if scaler.kind is Scaling.MAX else SCALINGS[scaler.kind].split(":")[0]
        return f"{column} scaled by {way}"

    parts = [
        scaled(column, own)
        for column, own, given in (("x", loop.x_scaler, stated.x_scaler), ("y", loop.y_scaler, stated.y_scaler))
        if (own.kind, own.divisors) != (given.kind, given.divisors)
    ]
    if loop.cost is not stated.cost:
        parts.append(f"the {'1/m' if loop.cost is CostConvention.MSE else '1/2m'} cost")
    return parts


def _next_run(check: Check, loop: Loop) -> str:
    trial = check.trial
    if trial is None:
        is_open = len(check.explanations) > 1
        return "None of the short runs that we tried does it, so look for each in your code." if is_open else ""
    if trial.steps == loop.steps and not trial.unscaled:
        action = f"Type {trial.digits} significant digits of each number."
    else:
        run = f"{count(trial.steps, 'step')}{' with no scaling' if trial.unscaled else ''}"
        action = f"Run your code for {run}, set the same here, and type {trial.digits} significant digits."
    if not trial.alike:
        return f"{action} Each of them then gives different numbers."
    return f"{action} That singles out each of them except {listing(map(_name, trial.alike), 20)}."


def _rate(check: Check, loop: Loop) -> str:
    if loop.rate <= check.limit or not check.limit > 0:
        return ""
    limit = number(rounded_down(check.limit, 4))
    if loop.x_scaler.kind is Scaling.NONE:
        return f"Even a right loop diverges at this rate on unscaled x. Keep it under {limit}, or scale x."
    return f"Even a right loop diverges at this rate with your scaling. Keep it under {limit}."


def _right(check: Check) -> list[tuple[str, Array]]:
    rows: list[tuple[str, Array]] = []
    deviations: tuple[str, ...] = (", NumPy's std", ", pandas's std") if len(check.right) > 1 else ("",)
    for (loop, replay), deviation in zip(check.right, deviations, strict=True):
        if loop.is_scaled:
            rows.append((f"scaled{deviation}", replay.scaled.values))
        rows.append((f"in the file's units{deviation}", replay.converted.values))
    return [(form, values) for form, values in rows if not overflows(values)]
