"""Numbers typed into a box, understood as the file's own cells are."""

import re
from dataclasses import dataclass
from decimal import Decimal

from lsq.base import InputError
from lsq.data.numbers import parse_number
from lsq.data.table import Column, Kind, Table
from lsq.wording import quoted

_NOT_FINITE = re.compile(r"nan|[-+]?inf(inity)?", re.IGNORECASE)


@dataclass(frozen=True)
class TypedNumber:
    digits: Decimal  # keeps the last place typed: 1.250 is not 1.25, and 12.0% is 0.120
    note: str = ""  # how it was understood, if it could be understood in another way

    @property
    def value(self) -> float:
        return float(self.digits)


def typed_number(text: str, table: Table, column: Column | None = None, *, finite: bool = True) -> TypedNumber:
    """A value of `column`, if it is one. Without `finite`, nan and inf are numbers too."""
    special = text.strip().replace("−", "-").replace("∞", "inf")
    if not finite and _NOT_FINITE.fullmatch(special):
        return TypedNumber(Decimal(special))
    typed = parse_number(text.strip())
    if typed is None:
        raise InputError(f"{quoted(text)} is not a number.")
    if typed.unit not in ("", "%") and not (column and _is_unit_of(column, typed.unit)):
        wanted = f"a number in the unit of {quoted(column.name)}" if column else "a plain number"
        raise InputError(f"{quoted(text)} is not {wanted}.")

    decimal = decimal_of(table, column)
    digits = typed.digits(decimal)
    is_fraction = typed.unit == "%" and not (column and column.convention.in_percent)
    if is_fraction:
        sign, places, exponent = digits.as_tuple()
        digits = Decimal((sign, places, int(exponent) - 2))
    if finite and abs(float(digits)) == float("inf"):
        raise InputError(f"{quoted(text)} is too large.")

    spelled = f"{digits:f}" if abs(digits.adjusted()) < 20 else str(digits)
    understood = f"{quoted(text)} was read as {spelled}"
    if column and column.convention.percent_signs and not typed.unit:
        return TypedNumber(digits, f"{understood}, which is {100 * float(digits):g}%.")
    # A point in a file of points surprises nobody.
    if typed.ambiguous and "," in text + decimal:
        return TypedNumber(
            digits, f"{understood}, since the data has a decimal {'comma' if decimal == ',' else 'point'}."
        )
    may_be_two = re.search(r"\d \d", text) or ("," in text and decimal == ".")
    return TypedNumber(digits, f"{understood}." if may_be_two or typed.unit == "%" else "")


def _is_unit_of(column: Column, unit: str) -> bool:
    return unit in (column.unit, column.unit.removesuffix("s"), *re.split(r"[\s()\[\]]+", column.name)[1:])


def decimal_of(table: Table, column: Column | None) -> str:
    """The column's own decimal mark, or the file's if the column shows none."""
    return (column and column.convention.decimal) or table.reading.decimal


def split_values(text: str, kind: Kind = Kind.NUMBER) -> list[str]:
    """The values in one box. A comma or a space parts numbers only where it cannot be part of one."""
    parts = [text] if kind is Kind.TEXT else re.split(r"[;\n\t]|, " if kind is Kind.NUMBER else r"[;\n\t]", text)
    values = [part.strip() for part in parts if part.strip()]
    return [piece for value in values for piece in _numbers_in(value)] if kind is Kind.NUMBER else values


def _numbers_in(text: str) -> list[str]:
    if parse_number(text) is None:
        for pieces in (text.split(), re.split(r"[,\s]+", text.strip(","))):
            if all(parse_number(piece) or _NOT_FINITE.fullmatch(piece) for piece in pieces):
                return pieces
    return [text]
