"""Numbers as people type them: decimal commas, thousands, currency signs and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Array
from lsq.wording import listing, quoted

SPREADSHEET_ERROR = r"#[A-Z/0_ÜÉ]+[!?]|#N/A|#NV|#{3,}"
# A word such as "None" or "-" is no number, but it may well be a category.
MISSING_LEVEL = re.compile(rf"|NA|N/A|n/a|NaN|nan|NULL|null|<NA>|\?+|\*{{3,}}|{SPREADSHEET_ERROR}")
MISSING_NUMBER = re.compile(
    rf"{MISSING_LEVEL.pattern}|n\.?[ad]\.?|nat|none|nil|missing|[-–—.*]+|[-+−]?(inf|infinity|∞)", re.IGNORECASE
)

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|kr\.?|Rs\.?)"
_TYPED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?:(?:[eEdD]| ?[×x*·] ?10\^)(?P<exponent>[-+]?\d+))?(?P<trailing>-)?"
    r" ?(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₩₽]|/(?!\d))[\w%°/^·.*$€ -]{0,11})?(?P<close>\))?"
)
_PLAIN = re.compile(r"-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?")  # three decimals could be a thousands group
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'", "\0": None, "\u200b": None, "\ufeff": None})
_DIGITS = {
    decimal: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})({mark}\d*)?")
    for decimal, mark, group in ((".", r"\.", ","), (",", ",", r"\."))
}
# Next to bare numbers, these leave the size of the others in doubt.
_MULTIPLIERS = {"%", "‰", "k", "K", "M", "B", "bn", "万", "亿", "千"}


@dataclass(frozen=True)
class Typed:
    """One cell's value under each decimal mark; None where it is malformed under that mark."""

    with_point: float | None
    with_comma: float | None
    unit: str

    @property
    def proves(self) -> str | None:
        return "," if self.with_point is None else "." if self.with_comma is None else None

    @property
    def ambiguous(self) -> bool:
        return self.proves is None and self.with_point != self.with_comma

    def value(self, decimal: str) -> float:
        value = self.with_point if (self.proves or decimal) == "." else self.with_comma
        assert value is not None
        return value


def parse_number(cell: str) -> Typed | None:
    if _PLAIN.fullmatch(cell):
        return Typed(float(cell), None if "." in cell else float(cell), "")
    # Superscripts are spelled out first: NFKC alone would turn 10² into 102.
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", cell)
    match = _TYPED.fullmatch(unicodedata.normalize("NFKC", text).translate(_SIGNS).strip().lstrip("'"))
    if not match or bool(match["open"] or match["inner"] == "(") != bool(match["close"]):
        return None
    negative = match["close"] or "-" in (match["sign"], match["inner"], match["trailing"])

    def read(decimal: str) -> float | None:
        if not _DIGITS[decimal].fullmatch(match["digits"]):
            return None
        digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
        return float(f"{'-' if negative else ''}{digits}e{match['exponent'] or 0}")

    unit = f"{match['currency'] or ''}{match['unit'] or ''}".strip()
    typed = Typed(read("."), read(","), re.sub(r"(?<=[a-z]{3})s$", "", unit))  # 1 day, 2 days
    return None if typed.with_point is None and typed.with_comma is None else typed


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some of these cells can only be read with."""
    return {typed.proves for cell in cells if (typed := parse_number(cell)) and typed.proves}


@dataclass(frozen=True)
class Numbers:
    values: Array
    unit: str = ""
    doubt: str = ""


def read_numbers(cells: Any, decimal: str) -> Numbers:
    """Plain cells are converted in bulk; only the distinct other ones are looked at one by one."""
    plain = cells if decimal == "." else pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    try:
        return Numbers(_floats(plain))
    except pa.ArrowInvalid:
        plain = pc.utf8_trim_whitespace(plain)
    is_plain = pc.match_substring_regex(plain, r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    values = _floats(pc.if_else(is_plain, plain, "nan")).copy()
    others = cells.filter(pc.invert(is_plain)).combine_chunks().dictionary_encode()
    texts, codes = others.dictionary.to_pylist(), others.indices.to_numpy()
    parsed = [parse_number(text) for text in texts]

    units = Counter({"": int(np.count_nonzero(np.nan_to_num(values)))})
    for typed, repeats in zip(parsed, np.bincount(codes, minlength=len(texts)), strict=True):
        if typed and (typed.unit or typed.value(decimal)):
            units[typed.unit] += int(repeats)
    unit, doubt = _one_unit(+units)
    known = [typed.value(decimal) if typed and typed.unit in ("", unit) else math.nan for typed in parsed]
    values[~is_plain.to_numpy()] = np.array(known, dtype=float)[codes]
    return Numbers(values, unit, doubt)


def _floats(cells: Any) -> Array:
    values: Array = pc.cast(cells, pa.float64()).to_numpy()
    return values


def _one_unit(units: Counter[str]) -> tuple[str, str]:
    """The column's unit, or why it has no single one. A word after a few numbers is a stray, not a unit."""
    named = [unit for unit, _ in units.most_common() if unit]
    mostly_bare = units[""] > units.total() / 2
    if len(named) > 1 and not mostly_bare:
        return "", f"mixes the units {listing(map(quoted, named))}"
    if units[""] and (multipliers := _MULTIPLIERS.intersection(named)):
        return "", f"mixes bare numbers with numbers in {quoted(min(multipliers))}"
    if len(named) == 1 and (not mostly_bare or re.fullmatch(_CURRENCY, named[0])):
        return named[0], ""
    return "", ""


def likely_missing_code(values: Array, low: float, high: float) -> float | None:
    """An extreme such as -999 that looks like a stand-in for "no value"."""
    for code in (low, high):
        text = f"{code:.12g}"
        nines = re.fullmatch(r"-9[9.]+|999[9.]*", text)
        if not (nines or re.fullmatch(r"-1|-\d0{2,}|-(77|88)\d*|-3276[78]|99|65535", text)):
            continue
        others = values[values != code]
        if len(others) < 3 or len(values) - len(others) < (1 if nines else 2):
            continue
        gap, spread = np.abs(others - code).min(), np.ptp(others)
        alone_below_zero = code < -1 and others.min() >= 0 and gap > spread / 20
        if spread > 0 and (gap > spread or alone_below_zero):
            return code
    return None
