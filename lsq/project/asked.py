"""What a project asks to predict or calibrate."""

from contextlib import suppress

import pandas as pd

from lsq.base import InputError
from lsq.data.reader import from_frame, read_bytes
from lsq.data.table import Kind, Table
from lsq.data.typed import TypedNumber, split_values, typed_number
from lsq.model.problem import Problem
from lsq.project.pages import Asking, Way
from lsq.project.record import Source
from lsq.stats.prediction import dates_ahead, options_for_new_rows, seen_levels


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


def new_rows(asking: Asking, file: Source | None, problem: Problem) -> Table | None:
    way, options = chosen_way(asking, problem), options_for_new_rows(problem)
    if way is Way.AHEAD:
        return from_frame(dates_ahead(problem, asking.periods))
    if way is Way.FILE:
        return read_bytes(file.data, file.name, options) if file and file.data is not None else None
    cells = {
        feature.column.name: split_values(typed_value(asking, problem, position), feature.column.kind)
        for position, feature in enumerate(problem.basis.features)
    }
    if not all(cells.values()):
        return None
    rows = max(map(len, cells.values()))
    if any(len(values) not in (1, rows) for values in cells.values()):
        raise InputError("Give each feature one value, or the same number of values as the others.")
    frame = pd.DataFrame({name: values * (rows // len(values)) for name, values in cells.items()})
    return from_frame(frame, options=options)


def readings(asking: Asking, problem: Problem) -> list[TypedNumber]:
    return [
        typed_number(cell, problem.rows.table, problem.basis.target.column) for cell in split_values(asking.readings)
    ]


def how_understood(asking: Asking, problem: Problem) -> list[str]:
    """A note for each typed feature value that could be read in another way."""
    notes = []
    for feature in problem.basis.features:
        if feature.column.kind is Kind.NUMBER and chosen_way(asking, problem) is Way.TYPED:
            for cell in split_values(asking.at.get(feature.column.name, "")):
                with suppress(InputError):  # the row's own note says so
                    notes.append(typed_number(cell, problem.rows.table, feature.column).note)
    return list(filter(None, notes))
