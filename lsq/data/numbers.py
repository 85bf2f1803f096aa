"""Numbers as people type them: decimal commas, thousands, currency signs and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Array
from lsq.data.strings import at, empty_as_null, is_filled, matches, sample, translated
from lsq.data.table import SPREADSHEET_ERROR
from lsq.messages import listing
from lsq.wording import quoted

# A word such as "None" or "-" is no number, but it may well be a category.
MISSING_LEVEL = re.compile(rf"|NA|N/A|n/a|NaN|nan|NULL|null|<NA>|\?+|\*{{3,}}|{SPREADSHEET_ERROR}")
MISSING_NUMBER = re.compile(
    rf"{MISSING_LEVEL.pattern}|n\.?[ad]\.?|nat|none|nil|missing|[-–—.*]+|[-+−]?(inf|infinity|∞)", re.IGNORECASE
)

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|kr\.?|Rs\.?)"
_TYPED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?:(?:[eEdD]| ?[×x*·] ?10\^)(?P<exponent>[-+]?\d{1,9}))?"
    r"(?P<trailing>-(?![^\W\d]))? ?(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₩₽]|/(?!\d))[\w%°/^·.*$€ -]{0,11})?(?P<close>\))?"
)
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_ACCOUNTING_ZERO = re.compile(rf"\s*({_CURRENCY})\s*[-–—]\s*|\s*[-–—]\s*({_CURRENCY})\s*| -   ")
_AFFIXED = re.compile(r"([^-+.,\d]*)[-+]?[\d.,]+(?:[eE][-+]?\d+)?(.*)")
_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'", "\0": None, "\u200b": None, "\ufeff": None})
_DIGITS = {
    decimal: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})({mark}\d*)?")
    for decimal, mark, group in ((".", r"\.", ","), (",", ",", r"\."))
}
# Next to bare numbers, these leave the size of the others in doubt.
_MULTIPLIERS = {"%", "‰", "k", "K", "M", "B", "bn", "万", "亿", "千"}


@dataclass(frozen=True)
class Typed:
    """One cell as a plain literal under each decimal mark; None where it is malformed under that mark."""

    with_point: str | None
    with_comma: str | None
    unit: str

    @property
    def proves(self) -> str | None:
        return "," if self.with_point is None else "." if self.with_comma is None else None

    @property
    def ambiguous(self) -> bool:
        return self.proves is None and self.with_point != self.with_comma

    def value(self, decimal: str) -> float:
        return float(self._literal(decimal))

    def digits(self, decimal: str) -> Decimal:
        return Decimal(self._literal(decimal))

    def _literal(self, decimal: str) -> str:
        literal = self.with_point if (self.proves or decimal) == "." else self.with_comma
        assert literal is not None
        return literal


def parse_number(cell: str) -> Typed | None:
    if _PLAIN.fullmatch(cell):
        fits_comma = "." not in cell or _MAY_BE_THOUSANDS.fullmatch(cell)
        return Typed(cell, cell.replace(".", "") if fits_comma else None, "")
    if zero := _ACCOUNTING_ZERO.fullmatch(cell):
        return Typed("0", "0", zero[1] or zero[2] or "")
    # Superscripts are spelled out first: NFKC alone would turn 10² into 102.
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", cell)
    match = _TYPED.fullmatch(unicodedata.normalize("NFKC", text).translate(_SIGNS).strip().lstrip("'"))
    if not match or bool(match["open"] or match["inner"] == "(") != bool(match["close"]):
        return None
    negative = match["close"] or "-" in (match["sign"], match["inner"], match["trailing"])

    def read(decimal: str) -> str | None:
        if not _DIGITS[decimal].fullmatch(match["digits"]):
            return None
        digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
        return f"{'-' if negative else ''}{digits}e{match['exponent'] or 0}"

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
    """Cells written like most of a sample are converted in bulk; the distinct other ones, one by one."""
    style = _Style.of(sample(cells))
    values, top = np.empty(len(cells)), 0
    for chunk in cells.chunks:
        values[top : top + len(chunk)] = style.convert(chunk, decimal)
        top += len(chunk)
    unconverted = np.isnan(values)
    if not unconverted.any() or not len(rest := np.flatnonzero(unconverted & is_filled(cells))):
        return Numbers(values, style.unit)
    others = at(cells, rest).combine_chunks().dictionary_encode()
    texts, codes = others.dictionary.to_pylist(), others.indices.to_numpy()
    parsed = [parse_number(text) for text in texts]

    # A bare zero is the same in any unit.
    units = Counter({style.unit: int(np.count_nonzero(~unconverted & ((values != 0) | bool(style.unit))))})
    for typed, repeats in zip(parsed, np.bincount(codes).tolist(), strict=True):
        if typed and (typed.unit or typed.value(decimal)):
            units[typed.unit] += repeats
    unit, doubt = _one_unit(+units)
    if style.unit not in ("", unit):
        values[:] = np.nan
    known = [typed.value(decimal) if typed and typed.unit in ("", unit) else math.nan for typed in parsed]
    values[rest] = np.array(known, dtype=float)[codes]
    return Numbers(values, unit, doubt)


@dataclass(frozen=True)
class _Style:
    """What stands around the digits in most cells of a column."""

    padded: bool
    prefix: str
    suffix: str
    unit: str
    missing: list[str]

    @classmethod
    def of(cls, cells: list[str]) -> "_Style":
        bare = [cell.strip(" ") for cell in cells]
        affixes = Counter(match.groups() for cell in bare if (match := _AFFIXED.fullmatch(cell)))
        prefix, suffix = max(affixes, key=affixes.__getitem__, default=("", ""))
        one = parse_number(f"{prefix}1{suffix}")
        missing = [cell for cell in set(bare) if MISSING_NUMBER.fullmatch(cell)]
        if one and one.value(".") == 1:
            return cls(bare != cells, prefix, suffix, one.unit, missing)
        return cls(bare != cells, "", "", "", missing)

    def convert(self, chunk: Any, decimal: str) -> Array:
        """NaN for each cell in another style."""
        if self.padded:
            chunk = pc.ascii_trim(chunk, " ")
        if self.prefix or self.suffix:
            ends = ((pc.starts_with, self.prefix), (pc.ends_with, self.suffix))
            fits = reduce(pc.and_, (has(chunk, affix) for has, affix in ends if affix))
            start, stop = len(self.prefix.encode()), -len(self.suffix.encode()) or 2**30
            chunk = pc.binary_slice(chunk.view(pa.binary()), start, stop).view(pa.string())
            if fits.false_count:
                chunk = pc.if_else(fits, chunk, None)
        elif self.missing in ([], [""]):
            chunk = empty_as_null(chunk)
        else:
            chunk = pc.if_else(pc.is_in(chunk, pa.array(self.missing)), None, chunk)
        if decimal == ",":
            chunk = translated(chunk, _SWAP_MARKS)
        try:
            return _floats(chunk)
        except pa.ArrowInvalid:
            plain = matches(chunk.fill_null(""), r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$")
            return _floats(pc.replace_substring(pc.if_else(plain, chunk, None), ",", ""))


def _floats(chunk: Any) -> Array:
    values: Array = pc.cast(chunk, pa.float64()).to_numpy(zero_copy_only=False)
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
