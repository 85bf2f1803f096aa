"""`lsq` starts the app; `lsq fit` prints a fit."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NoReturn

from lsq.api import Result, fit
from lsq.base import InputError
from lsq.data.delimited import SEPARATORS
from lsq.data.reader import DATE_ORDERS, DECIMAL_MARKS, read_table
from lsq.data.table import ReadOptions
from lsq.model.spec import Weighting
from lsq.solvers.losses import Cost, LossName
from lsq.solvers.methods import Method
from lsq.solvers.optimizers import OptimizerName
from lsq.solvers.result import Status
from lsq.wording import number, plus_minus


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError("must be a number from 1 to 65535")
    return int(text)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("must be numbers separated by commas") from None


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="lsq", description="Start the app, or fit a file with `lsq fit`.")
    parser.add_argument("--port", type=_port, metavar="N")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--serve-as", action="append", default=[], metavar="HOST", help="let the network in, under this name"
    )
    # Flags that are not given stay out of the namespace, so the library's defaults are the only ones.
    command = parser.add_subparsers(dest="command").add_parser(
        "fit", help="print a fit", argument_default=argparse.SUPPRESS, epilog="COL is a name or a 1-based position."
    )
    command.add_argument("file", metavar="FILE")
    command.add_argument("--json", action="store_true", default=False, help="print JSON")

    add = command.add_argument_group("model").add_argument
    add("--x", action="append", metavar="COL", help="a feature; repeat for several")
    add("--y", metavar="COL", help="the target")
    add("--method", choices=_values(Method), help="default: ols")
    add("--no-intercept", dest="intercept", action="store_false")
    add("--degree", type=int, metavar="N", help="powers of each numeric feature")
    add("--log", action="append", metavar="COL", help="use the natural logarithm of a feature or the target")
    add("--weights", metavar="COL")
    add("--weighting", choices=_values(Weighting), help="how the weights follow from that column")
    add("--exclude", action="append", type=int, metavar="LINE", help="leave out a line of the file")
    add("--forgetting", type=float, metavar="F", help="for rls")

    add = command.add_argument_group("gradient descent").add_argument
    add("--rate", type=float, metavar="R", help="default: chosen from the data")
    add("--steps", type=int, metavar="N", help="default: until it converges")
    add("--start", type=_numbers, metavar="B0,B1", help="in the file's units, intercept first")
    add("--no-scale", dest="scale", action="store_false")
    add("--cost", choices=_values(Cost))
    add("--optimizer", choices=_values(OptimizerName))
    add("--loss", choices=_values(LossName))
    add("--batch-size", type=int, metavar="N")
    add("--seed", type=int, metavar="N")
    add("--decay", action="store_true", help="let the rate fall over the run")

    add = command.add_argument_group("uncertainty").add_argument
    add("--robust-errors", action="store_true", help="HC3 standard errors")
    add("--predict", metavar="FILE", help="new rows, with columns matched by name")
    add("--level", type=float, metavar="P", help="of the intervals; default: 0.95")

    add = command.add_argument_group("reading the file").add_argument
    add("--missing", action="append", metavar="CODE", help="a value that means missing, as in --missing=-999")
    add("--separator", metavar="SEP", help=", ".join(SEPARATORS) + ", or the character")
    add("--decimal", metavar="MARK", help=" or ".join(DECIMAL_MARKS))
    add("--date-order", choices=DATE_ORDERS)
    add("--header", type=int, metavar="LINE", help="the line of the names; 0 for none")
    add("--type", dest="types", action="append", metavar="COL=TYPE", help="number, date or text")
    add("--encoding", metavar="NAME")
    add("--sheet", metavar="NAME")
    add("--keep-totals", action="store_true", help="treat totals rows as data")
    return parser


def _values(choices: Any) -> list[str]:
    return [choice.value for choice in choices]


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        given = vars(_parser().parse_args(argv))
        command, port, no_browser, hosts = map(given.pop, ("command", "port", "no_browser", "serve_as"))
        if command:
            return _fit(given)
    except InputError as error:
        print(f"lsq: {error}", file=sys.stderr)
        return 2
    from lsq.launcher import launch  # `lsq fit` never loads Streamlit

    launch(port, not no_browser, hosts)
    return 0


def _fit(given: dict[str, Any]) -> int:
    path, as_json = given.pop("file"), given.pop("json")
    given["types"] = dict(entry.rpartition("=")[::2] for entry in given.get("types", ()))
    reading = {field.name: given.pop(field.name) for field in fields(ReadOptions) if field.name in given}
    result = fit(read_table(path, **reading), **given)
    print(json.dumps(result.to_dict(), allow_nan=False) if as_json else _as_text(result))
    return 1 if result.status is Status.DIVERGED else 0


def _as_text(result: Result) -> str:
    width = max(map(len, result.terms))
    lines = [result.equation, ""]
    for term, value, error in zip(result.terms, result.coefficients, result.std_errors, strict=True):
        rounded = f"  ({plus_minus(value, error)})" if value is not None and error else ""
        lines.append(f"  {term:<{width}}  {number(value, 15)}{rounded}")
    lines += ["", f"R² {number(result.r_squared, 6)}   MSE {number(result.mse, 6)}   rows used {result.rows_used:,}"]
    lines += result.notes
    for position, row in enumerate(result.predictions or (), 1):
        shown = "" if row["fit"] is None else number(row["fit"], 7)
        interval = "" if row["lower"] is None else f"({number(row['lower'], 7)} to {number(row['upper'], 7)})"
        lines.append(" ".join(filter(None, [f"Prediction {position}:", shown, interval, row["note"]])))
    # A name from the file must not drive the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
