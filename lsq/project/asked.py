"""What a project asks to predict."""

from contextlib import suppress

import pandas as pd

from lsq.base import InputError
from lsq.data.table import Column, Kind, Table
from lsq.data.typed import split_values, typed_number
from lsq.model.problem import Problem
from lsq.project.pages import Asking, Way
from lsq.project.record import Source
from lsq.stats.forecast import can_forecast, rows_ahead
from lsq.stats.new_rows import asked_columns, rows_from_file, rows_from_frame


def ways(problem: Problem) -> list[Way]:
    return [Way.TYPED, Way.FILE, Way.AHEAD] if can_forecast(problem) else [Way.TYPED, Way.FILE]


def chosen_way(asking: Asking, problem: Problem) -> Way:
    possible = ways(problem)
    return next(way for way in (asking.way, Way.AHEAD, Way.TYPED) if way and way in possible)


def choices(problem: Problem, column: Column) -> list[str]:
    """The levels to pick from, if the model takes the column as a category."""
    own = (
        i
        for i, feature in enumerate(problem.features)
        if feature.is_category and feature.name == column.name and not feature.season
    )
    return [level for position in own for level in problem.levels(position).values()]


def typed_value(asking: Asking, problem: Problem, column: Column) -> str:
    """A category always has one."""
    typed, levels = asking.at.get(column.name, ""), choices(problem, column)
    return typed if typed in levels or not levels else levels[0]


def new_rows(asking: Asking, file: Source | None, problem: Problem) -> Table | None:
    way = chosen_way(asking, problem)
    if way is Way.AHEAD:
        return rows_ahead(problem, asking.ahead) if asking.ahead.strip() else None
    if way is Way.FILE:
        return rows_from_file(problem, file.name, file.data) if file and file.data is not None else None
    cells = {
        column.name: split_values(typed_value(asking, problem, column), column.kind)
        for column in asked_columns(problem)
    }
    if not all(cells.values()):
        return None
    rows = max(map(len, cells.values()))
    if any(len(values) not in (1, rows) for values in cells.values()):
        raise InputError("Give each feature one value, or the same number of values as the others.")
    return rows_from_frame(
        problem, pd.DataFrame({name: values * (rows // len(values)) for name, values in cells.items()})
    )


def how_understood(asking: Asking, problem: Problem) -> list[str]:
    """A note for each typed value that could be read in another way."""
    notes = []
    for column in asked_columns(problem):
        if column.kind is Kind.NUMBER and chosen_way(asking, problem) is Way.TYPED:
            for cell in split_values(asking.at.get(column.name, "")):
                with suppress(InputError):  # the row's own note says so
                    notes.append(typed_number(cell, problem.rows.table, column).note)
    return list(filter(None, notes))
