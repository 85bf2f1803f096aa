"""What a project asks to predict or calibrate."""

import re

import pandas as pd

from lsq.base import InputError
from lsq.data.numbers import parse_number
from lsq.data.reader import from_frame, read_bytes
from lsq.data.table import Kind, Table
from lsq.model.problem import Problem
from lsq.project.pages import Asking, Way
from lsq.project.record import Source
from lsq.stats.prediction import dates_ahead, options_for_new_rows, seen_levels
from lsq.wording import quoted


def ways(problem: Problem) -> list[Way]:
    is_dated = [feature.column.kind for feature in problem.basis.features] == [Kind.DATE]
    return [Way.TYPED, Way.FILE, Way.AHEAD] if is_dated else [Way.TYPED, Way.FILE]


def chosen_way(asking: Asking, problem: Problem) -> Way:
    possible = ways(problem)
    return next(way for way in (asking.way, Way.AHEAD, Way.TYPED) if way and way in possible)


def typed_value(asking: Asking, problem: Problem, position: int) -> str:
    """A category always has one."""
    column = problem.basis.features[position].column
    typed = asking.at.get(column.name, "")
    if column.kind is not Kind.TEXT:
        return typed
    levels = list(seen_levels(problem, position).values())
    return typed if typed in levels else levels[0]


def _split(typed: str, kind: Kind) -> list[str]:
    """Between numbers a comma splits only when a space follows it, since it may be a decimal comma."""
    parts = [typed] if kind is Kind.TEXT else re.split(";|, " if kind is Kind.NUMBER else ";", typed)
    return [part.strip() for part in parts if part.strip()]


def new_rows(asking: Asking, file: Source | None, problem: Problem) -> Table | None:
    way, options = chosen_way(asking, problem), options_for_new_rows(problem)
    if way is Way.AHEAD:
        return from_frame(dates_ahead(problem, asking.periods))
    if way is Way.FILE:
        return read_bytes(file.data, file.name, options) if file and file.data is not None else None
    cells = {
        feature.column.name: _split(typed_value(asking, problem, position), feature.column.kind)
        for position, feature in enumerate(problem.basis.features)
    }
    if not all(cells.values()):
        return None
    rows = max(map(len, cells.values()))
    if any(len(values) not in (1, rows) for values in cells.values()):
        raise InputError("Give each feature one value, or the same number of values as the others.")
    frame = pd.DataFrame({name: values * (rows // len(values)) for name, values in cells.items()})
    return from_frame(frame, options=options)


def readings(asking: Asking, problem: Problem) -> list[float]:
    def value(cell: str) -> float:
        typed = parse_number(cell)
        if typed is None or typed.unit not in ("", problem.basis.target.column.unit):
            raise InputError(f"{quoted(cell)} is not a number in the target's unit.")
        return typed.value(problem.rows.table.reading.decimal if "," in cell else ".")

    return [value(cell) for cell in _split(asking.readings, Kind.NUMBER)]
