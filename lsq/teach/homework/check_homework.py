"""Find every loop, right or wrong, that prints a student's numbers, and a run that would tell them apart."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto

import numpy as np

from lsq.base import Array, InputError, Mask
from lsq.teach.homework.replay import Data, Loop, Printed, Replay, Scaler, Scaling
from lsq.teach.homework.slips import Slip, other_cost, slipped

MOST_FEATURES = 30
FEWEST_DIGITS = 3  # with fewer, a slip that is not on the list would match too easily
_OVERFLOW = 1e300  # a real loop's sums overflow a little before its coefficients do


class Mark(Enum):
    RIGHT = auto()  # a right loop gives these numbers, and no slip does
    UNDECIDED = auto()  # so does a slip
    VAGUE = auto()  # too few digits
    OVERFLOW = auto()  # NaN or infinity
    EXPLAINED = auto()  # only a slip, or another scaling, gives them
    UNKNOWN = auto()


@dataclass(frozen=True)
class Match:
    assumed: Loop  # the right loop that the slip was made in
    loop: Loop
    is_converted: bool

    def printed(self, replay: Replay) -> Printed:
        return replay.converted if self.is_converted else replay.scaled


@dataclass(frozen=True)
class Explanation:
    slip: Slip | None  # None is a right loop
    as_stated: bool  # as opposed to with another scaling or cost than the student gave
    matches: tuple[Match, ...]


@dataclass(frozen=True)
class Trial:
    """A run to make next."""

    steps: int
    digits: int
    unscaled: bool
    alike: tuple[Explanation, ...]  # those that it still leaves like another


@dataclass(frozen=True)
class Check:
    mark: Mark
    explanations: tuple[Explanation, ...]
    trial: Trial | None
    right: tuple[tuple[Loop, Replay], ...]  # a z-score has two
    limit: float  # of the rate, with the student's scaling

    @property
    def slips(self) -> list[Slip]:
        return [found.slip for found in self.explanations if found.slip]


def check_numbers(x: Array, y: Array, typed: Sequence[Decimal], loop: Loop) -> Check:
    """`typed` is the intercept and then a slope for each column of `x`. Their last digits set the tolerance."""
    data = Data(x, y)
    _validate(data, loop)
    stated = _either_deviation(loop)
    overflowed = not all(math.isfinite(float(claim)) for claim in typed)
    found = _explain(data, typed, _candidates(data, stated), as_stated=True)
    is_right = any(one.slip is None for one in found)
    is_vague = not overflowed and any(_is_vague(claim, typed) for claim in typed)

    if not is_right:
        others = list(_other_scalings(data, loop))
        if overflowed:
            others = [other for other in others if not other.is_scaled]
        found += _explain(data, typed, ((other, None, other) for other in others), as_stated=False)
        # Two things at once are a last resort: among so many loops, a few digits would match one by chance.
        if not (found or is_vague or overflowed):
            both = _candidates(data, [*others, *map(other_cost, [*stated, *others])])
            found = _explain(data, typed, (one for one in both if one[2].cost is one[0].cost), as_stated=False)

    if overflowed:
        mark = Mark.OVERFLOW
    elif not found:
        mark = Mark.UNKNOWN
    elif is_vague:
        mark = Mark.VAGUE
    else:
        mark = Mark.EXPLAINED if not is_right else Mark.RIGHT if len(found) == 1 else Mark.UNDECIDED
    trial = _best_trial(data, loop, found) if len(found) > 1 else None
    return Check(mark, tuple(found), trial, tuple((one, data.replay(one)) for one in stated), data.rate_limit(loop))


def _validate(data: Data, loop: Loop) -> None:
    if data.size - 1 > MOST_FEATURES:
        raise InputError(f"This checks up to {MOST_FEATURES} features.")
    if data.count < 3:
        raise InputError("This needs at least 3 rows.")
    if not 0 < loop.rate < math.inf:
        raise InputError("The learning rate must be a positive number.")
    if not _can_scale(data, loop):
        raise InputError("That scaling divides by zero on this data.")


def _can_scale(data: Data, loop: Loop) -> bool:
    return bool(data.scales(loop)[1].all())


def _either_deviation(loop: Loop) -> list[Loop]:
    """NumPy's std divides by m and pandas's by m - 1. Both are right, and few students know which they used."""
    if Scaling.Z_SCORE not in (loop.x_scaler.kind, loop.y_scaler.kind):
        return [loop]
    return [
        replace(loop, x_scaler=replace(loop.x_scaler, ddof=ddof), y_scaler=replace(loop.y_scaler, ddof=ddof))
        for ddof in (0, 1)
    ]


def _other_scalings(data: Data, loop: Loop) -> Iterator[Loop]:
    scalers = [Scaler(kind) for kind in Scaling if kind is not Scaling.DIVISOR]
    scalers += [Scaler(Scaling.DIVISOR, (divisor,)) for divisor in (10.0, 100.0, 1000.0)]
    for x_scaler in dict.fromkeys([loop.x_scaler, *scalers]):
        alike = [x_scaler] if len(x_scaler.divisors) == 1 else []
        for y_scaler in dict.fromkeys([Scaler(), loop.y_scaler, *alike]):
            other = replace(loop, x_scaler=x_scaler, y_scaler=y_scaler)
            if other != loop and _can_scale(data, other):
                yield from _either_deviation(other)


def _candidates(data: Data, loops: Iterable[Loop]) -> Iterator[tuple[Loop, Slip | None, Loop]]:
    for assumed in loops:
        yield assumed, None, assumed
        for slip, loop in slipped(assumed, data):
            yield assumed, slip, loop


def _explain(
    data: Data, typed: Sequence[Decimal], candidates: Iterable[tuple[Loop, Slip | None, Loop]], as_stated: bool
) -> list[Explanation]:
    matches: dict[Slip | None, list[Match]] = {}
    for assumed, slip, loop in candidates:
        replay = data.replay(loop)
        for is_converted in (True, False) if loop.is_scaled and loop.converts_intercept else (True,):
            match = Match(assumed, loop, is_converted)
            if _agrees(match.printed(replay), typed):
                matches.setdefault(slip, []).append(match)
    return [Explanation(slip, as_stated, tuple(own)) for slip, own in matches.items()]


def overflows(values: Array) -> bool:
    return not (np.abs(values) < _OVERFLOW).all()


def _unit(claim: Decimal) -> float:
    return float(f"1e{claim.as_tuple().exponent}")


def _agrees(printed: Printed, typed: Sequence[Decimal]) -> bool:
    """Whether each value, rounded or cut off at the last digit typed, gives what was typed."""
    if not all(math.isfinite(float(claim)) for claim in typed):
        return overflows(printed.values)
    for value, noise, claim in zip(printed.values.tolist(), printed.noise.tolist(), typed, strict=True):
        beyond = abs(value) if claim == 0 else (value - float(claim)) * (-1 if claim < 0 else 1)
        if not (math.isfinite(noise) and -_unit(claim) / 2 - noise <= beyond <= _unit(claim) + noise):
            return False
    return True


def _is_vague(claim: Decimal, typed: Sequence[Decimal]) -> bool:
    """A zero has no significant digits, so it counts by its places, beside a number that has."""
    if claim == 0:
        return not any(typed) or _unit(claim) > 10.0**-FEWEST_DIGITS
    return len(claim.as_tuple().digits) < FEWEST_DIGITS


def _best_trial(data: Data, loop: Loop, found: Sequence[Explanation]) -> Trial | None:
    """The smallest change that leaves the fewest explanations alike, if any change helps."""
    owners = np.array([i for i, one in enumerate(found) for _ in one.matches])
    matches = [match for one in found for match in one.matches]
    best = None
    # On centred features the order of the updates can make no difference at any step.
    for unscaled in (False, True) if loop.is_scaled else (False,):
        loops = [replace(one.loop, x_scaler=Scaler(), y_scaler=Scaler()) if unscaled else one.loop for one in matches]
        runs = {
            steps: [
                one.printed(data.replay(replace(own, steps=steps))) for one, own in zip(matches, loops, strict=True)
            ]
            for steps in dict.fromkeys([2, 3, 10] if unscaled else [loop.steps, 2, 3, 10])
        }
        for digits in (6, 10):
            for steps, printed in runs.items():
                confused = _alike(printed, digits) & (owners[:, None] != owners)
                alike = tuple(found[i] for i in np.unique(owners[confused.any(axis=1)]))
                if not alike:
                    return Trial(steps, digits, unscaled, ())
                if len(alike) < len(best.alike if best else found):
                    best = Trial(steps, digits, unscaled, alike)
    return best


@np.errstate(all="ignore")
def _alike(printed: Sequence[Printed], digits: int) -> Mask:
    """For each pair, whether the same typed digits might match both. What has overflowed is like everything."""
    values = np.array([one.values for one in printed])
    reach = 10.0 ** (1 - digits) * np.abs(values) + np.array([one.noise for one in printed])
    alike: Mask = ~(np.abs(values[:, None] - values) > reach[:, None] + reach).any(axis=2)
    return alike
