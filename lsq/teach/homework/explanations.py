"""An explanation of a student's numbers is a loop, right or with one slip, that prints them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from lsq.teach.homework.digits import agrees
from lsq.teach.homework.replay import Data, Loop, Printed, Scaler
from lsq.teach.homework.scaling import Scaling
from lsq.teach.homework.slips import Slip, slipped


@dataclass(frozen=True)
class Variant:
    assumed: Loop  # the right loop that the slip was made in
    slip: Slip | None
    loop: Loop


@dataclass(frozen=True)
class Match:
    variant: Variant
    is_converted: bool  # back to the file's units
    printed: Printed


@dataclass(frozen=True)
class Explanation:
    slip: Slip | None  # None is a right loop
    as_stated: bool  # as opposed to with another scaling or cost than the student gave
    matches: tuple[Match, ...]


def right_loops(loop: Loop) -> list[Loop]:
    """Return the loop with NumPy's std and with pandas's. Both are right, and few students know which they used."""
    if Scaling.Z_SCORE not in (loop.x_scaler.kind, loop.y_scaler.kind):
        return [loop]
    return [
        replace(loop, x_scaler=replace(loop.x_scaler, ddof=ddof), y_scaler=replace(loop.y_scaler, ddof=ddof))
        for ddof in (0, 1)
    ]


def with_other_scalings(data: Data, loop: Loop) -> Iterator[Loop]:
    """Yield the right loops that scale the data in another usual way."""
    scalers = [Scaler(kind) for kind in Scaling if kind is not Scaling.DIVISOR]
    scalers += [Scaler(Scaling.DIVISOR, (divisor,)) for divisor in (10.0, 100.0, 1000.0)]
    for x_scaler in dict.fromkeys([loop.x_scaler, *scalers]):
        alike = [x_scaler] if len(x_scaler.divisors) == 1 else []
        for y_scaler in dict.fromkeys([Scaler(), loop.y_scaler, *alike]):
            other = replace(loop, x_scaler=x_scaler, y_scaler=y_scaler)
            if other != loop and data.can_scale(other):
                yield from right_loops(other)


def variants(data: Data, loops: Iterable[Loop]) -> Iterator[Variant]:
    """Yield each loop as it is, and then with each slip."""
    for assumed in loops:
        yield Variant(assumed, None, assumed)
        for slip, loop in slipped(assumed, data):
            yield Variant(assumed, slip, loop)


def printouts(data: Data, variant: Variant) -> Iterator[Match]:
    """Yield what the variant prints, with and without converting back to the file's units."""
    replay = data.replay(variant.loop)
    yield Match(variant, True, replay.converted)
    if variant.loop.is_scaled and variant.loop.converts_intercept:
        yield Match(variant, False, replay.scaled)


def explain(data: Data, typed: Sequence[Decimal], tried: Iterable[Variant], as_stated: bool) -> list[Explanation]:
    """Return those of the variants that print what was typed, grouped by their slip."""
    matches: dict[Slip | None, list[Match]] = {}
    for variant in tried:
        for match in printouts(data, variant):
            if agrees(match.printed, typed):
                matches.setdefault(variant.slip, []).append(match)
    return [Explanation(slip, as_stated, tuple(own)) for slip, own in matches.items()]
