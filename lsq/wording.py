"""These functions write numbers and users' names as they appear in sentences."""

import math
import re


def number(value: float | None, digits: int = 5) -> str:
    if value is None or math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "too large to show"
    rounded = float(f"{value:.{digits}g}") + 0.0
    if 1e-5 <= abs(rounded) < 1e7 or rounded == 0:
        decimals = max(digits - 1 - math.floor(math.log10(abs(rounded) or 1)), 0)
        text = f"{value + 0.0:.{decimals}f}"
        return text.rstrip("0").rstrip(".") if decimals else text
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{float(mantissa):.{digits}g}e{int(exponent)}"


def tex(value: float, bracket: bool = False) -> str:
    """For a formula. `bracket` is for a factor, which needs them if it has a sign or a power of ten."""
    shown = number(float(value), 8)
    if shown[-1].isalpha():
        return rf"\text{{{shown}}}"
    shown = re.sub(r"e(-?\d+)", r"\\times 10^{\1}", shown)
    return f"({shown})" if bracket and (value < 0 or "times" in shown) else shown


def rounded_down(value: float, digits: int) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - digits + 1)
    return float(f"{math.floor(value / unit + 1e-9) * unit:.{digits}g}")


def percent(fraction: float) -> str:
    return f"{number(100 * fraction, 2)}%"


def to_place(value: float, uncertainty: float, digits: int = 2) -> str:
    """The value, down to the place of the uncertainty's last digit when that has `digits` digits."""
    if not (0 < uncertainty < math.inf and math.isfinite(value)):
        return number(value, 7)
    decimals = digits - 1 - math.floor(math.log10(uncertainty))
    needed = math.floor(math.log10(max(abs(value), uncertainty))) + 1 + decimals
    return f"{value:z.{decimals}f}" if 0 <= decimals <= 7 and needed <= 15 else number(value, min(needed, 15))


def plus_minus(value: float, error: float) -> str:
    return to_place(value, error) + (f" ± {to_place(error, error)}" if 0 < error < math.inf else "")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def quoted(text: str) -> str:
    """Users' text inside a one-line message."""
    flat = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return f"“{flat if len(flat) <= 60 else flat[:59] + '…'}”"
