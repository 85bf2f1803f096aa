"""What a user says about a curve's parameters: `a=1` for a start or a fixed value, `tau=0:` for a bound."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lsq.base import InputError
from lsq.wording import quoted


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"{quoted(text)} is not a number.") from None


def _sides(entry: str, example: str) -> tuple[str, str]:
    name, sign, value = entry.partition("=")
    if not (sign and name.strip()):
        raise InputError(f"{quoted(entry)} needs a parameter's name and an equals sign, as in {example}.")
    return name.strip(), value.strip()


def named_numbers(entries: Iterable[str]) -> dict[str, float]:
    return {name: _number(value) for name, value in (_sides(entry, "c=0") for entry in entries)}


def named_ranges(entries: Iterable[str]) -> dict[str, tuple[float | None, float | None]]:
    ranges = {}
    for entry in entries:
        name, value = _sides(entry, "tau=0:10")
        low, colon, high = (part.strip() for part in value.partition(":"))
        if not colon:
            raise InputError(f"{quoted(entry)} needs a colon between its ends, as in tau=0:10 or tau=0:.")
        ranges[name] = _number(low) if low else None, _number(high) if high else None
    return ranges


def read_entries(given: Any) -> Iterator[str]:
    """From text with commas between its entries, or from a dict's item."""
    if not isinstance(given, tuple):
        yield from filter(None, map(str.strip, re.split("[,;]", str(given))))
    elif isinstance(given[1], Iterable) and not isinstance(given[1], str):
        yield f"{given[0]}={':'.join('' if end is None else repr(float(end)) for end in given[1])}"
    else:
        yield f"{given[0]}={given[1]}"


def read_start(given: Any) -> Iterator[float | str]:
    """A bare number stands for the next coefficient."""
    return (entry if "=" in entry else _number(entry) for entry in read_entries(given))
