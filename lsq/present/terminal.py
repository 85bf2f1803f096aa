"""A result as plain text."""

from typing import Any

from lsq.result import Result
from lsq.wording import number, plus_minus


def as_text(result: Result) -> str:
    width, times = max(map(len, result.terms)), {one.name for one in result._run.model.features if one.is_time}
    lines = [result.equation, ""]
    for term, value, error in zip(result.terms, result.coefficients, result.std_errors, strict=True):
        rounded = f"  ({plus_minus(value, error)})" if value is not None and error else ""
        lines.append(f"  {term:<{width}}  {number(value, 15)}{rounded}")
    lines += ["", f"R² {number(result.r_squared, 6)}   MSE {number(result.mse, 6)}   rows used {result.rows_used:,}"]
    if result.test_mse is not None:
        lines[-1] += f"   test MSE {number(result.test_mse, 6)}"
    for group in result.groups or ():
        values = zip(group["terms"], group["coefficients"], group["std_errors"], strict=True)
        lines.append(
            f"{group['level']}: {', '.join(f'{term} {_quoted(value, error)}' for term, value, error in values)}"
        )
    lines += [f"{one['name']} = {_quoted(one['value'], one['std_error'])}" for one in result.derived or ()]
    lines += result.notes
    for position, row in enumerate(result.predictions or (), 1):
        dates = [value for name, value in row["columns"].items() if name in times and value]
        lines.append(_answer(" ".join([f"Prediction {position}", *(f"({date})" for date in dates)]), row["fit"], row))
    lines += [_answer(one["name"], one["x"], one) for one in result.calibrations or ()]
    # A name from the file must not drive the terminal, and a plain minus can be pasted into a spreadsheet.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines).replace("−", "-")


def _quoted(value: float | None, error: float | None) -> str:
    return number(value) if value is None else plus_minus(value, error or 0)


def _answer(name: str, value: Any, row: dict[str, Any]) -> str:
    shown, lower, upper = (
        own if isinstance(own, str) else "" if own is None else number(own, 7)
        for own in (value, row["lower"], row["upper"])
    )
    interval = f"({lower or '…'} to {upper or '…'})" if lower or upper else ""
    return " ".join(filter(None, [f"{name}:", shown, interval, row["note"]]))
