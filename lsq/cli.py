"""`lsq` starts the app; `lsq fit` prints a fit."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from lsq.api import FIT_SETTINGS, Result, fit
from lsq.base import InputError
from lsq.data.edits import with_edits
from lsq.data.reader import read_bytes, read_file
from lsq.data.table import ReadOptions
from lsq.flags import add_flags, given_values
from lsq.launcher import launch
from lsq.model.spec import Model
from lsq.project.asked import new_rows
from lsq.project.opening import read_source
from lsq.project.record import Project
from lsq.project.saved import from_file, is_project_file
from lsq.settings import Settings
from lsq.solvers.result import Status
from lsq.stats.prediction import predict
from lsq.wording import number, plus_minus

_FIT_SETTINGS = [own for group in FIT_SETTINGS for own in group.declared().values()]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError("must be a number from 1 to 65535")
    return int(text)


def _app_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="lsq", description="Start the app. To print a fit instead, see `lsq fit --help`.")
    parser.add_argument("file", nargs="?", metavar="FILE", help="a data file or a project to open")
    parser.add_argument("--port", type=_port, metavar="N")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--serve-as", action="append", default=[], metavar="HOST", help="let the network in, under this name"
    )
    return parser


def _fit_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="lsq fit", argument_default=argparse.SUPPRESS, epilog="COL is a name or a 1-based position.")
    parser.add_argument("file", metavar="FILE", help="a data file, or a project whose choices the flags override")
    parser.add_argument("--json", action="store_true", default=False, help="print JSON")
    parser.add_argument("--predict", metavar="FILE", default=None, help="new rows, with columns matched by name")
    groups: list[type[Settings]] = [*FIT_SETTINGS, ReadOptions]
    for group in groups:
        add_flags(parser.add_argument_group(group.title), group.declared().values())
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected on Windows, output would be in a code page that lacks most names and signs.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    try:
        if arguments[:1] == ["fit"]:
            return _fit(vars(_fit_parser().parse_args(arguments[1:])))
        given = _app_parser().parse_args(arguments)
        file = None if given.file is None else (Path(given.file).name, read_file(given.file))
        launch(file, given.port, not given.no_browser, given.serve_as)
    except InputError as error:
        print(f"lsq: {error}", file=sys.stderr)
        return 2
    return 0


def _fit(given: dict[str, Any]) -> int:
    name, data = Path(given["file"]).name, read_file(given["file"])
    reading, settings = given_values(given, ReadOptions.declared().values()), given_values(given, _FIT_SETTINGS)
    if is_project_file(name, data):
        result = _repeat(from_file(data).set(reading), settings, given["predict"])
    else:
        table = read_bytes(data, name, ReadOptions(**reading))
        del data
        result = fit(table, predict=given["predict"], **_keywords(settings))
    print(json.dumps(result.to_dict(), allow_nan=False) if given["json"] else _as_text(result))
    return 1 if result.status is Status.DIVERGED else 0


def _keywords(values: dict[str, Any]) -> dict[str, Any]:
    return {own.keyword: values[own.name] for own in _FIT_SETTINGS if own.name in values}


def _repeat(project: Project, overrides: dict[str, Any], new: str | None) -> Result:
    """A flag acts as the same change in the app would."""
    table = with_edits(read_source(project), project.edits)
    named = Model.from_keywords(_keywords(overrides)).in_names(lambda key: table.column(key).name)
    project = project.change(**{name: getattr(named, name, value) for name, value in overrides.items()})
    groups = (project.model, project.solving, project.solver, project.uncertainty)
    keywords = {
        key: value for group in groups if isinstance(group, Settings) for key, value in group.keywords().items()
    }
    result = fit(table, predict=new, **keywords | _keywords(overrides))
    rows = None if new else new_rows(project.asking, project.new_rows, result.problem)
    return result if rows is None else replace(result, predicted=predict(result.inference, rows))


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
    # A name from the file must not drive the terminal, and a plain minus can be pasted into a spreadsheet.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines).replace("−", "-")
