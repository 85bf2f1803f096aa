"""What a project asks to predict."""

from contextlib import suppress

import pandas as pd

from lsq.base import InputError
from lsq.data.table import Column, Kind, Table
from lsq.data.typed import split_values, typed_number
from lsq.model.model import Model
from lsq.project.page_settings import Asking, Way
from lsq.project.record import Source
from lsq.stats.forecast import can_forecast, rows_ahead
from lsq.stats.new_inputs import asked_columns, rows_from_file, rows_from_frame


def ways(model: Model) -> list[Way]:
    return [Way.TYPED, Way.FILE, Way.AHEAD] if can_forecast(model) else [Way.TYPED, Way.FILE]


def chosen_way(asking: Asking, model: Model) -> Way:
    possible = ways(model)
    return next(way for way in (asking.way, Way.AHEAD, Way.TYPED) if way and way in possible)


def choices(model: Model, column: Column) -> list[str]:
    """The levels to pick from, if the model takes the column as a category."""
    own = (
        i
        for i, feature in enumerate(model.features)
        if feature.is_category and feature.name == column.name and not feature.season
    )
    return [level for position in own for level in model.levels(position).values()]


def typed_value(asking: Asking, model: Model, column: Column) -> str:
    """A category always has one."""
    typed, levels = asking.at.get(column.name, ""), choices(model, column)
    return typed if typed in levels or not levels else levels[0]


def new_rows(asking: Asking, file: Source | None, model: Model) -> Table | None:
    way = chosen_way(asking, model)
    if way is Way.AHEAD:
        return rows_ahead(model, asking.ahead) if asking.ahead.strip() else None
    if way is Way.FILE:
        return rows_from_file(model, file.name, file.data) if file and file.data is not None else None
    cells = {
        column.name: split_values(typed_value(asking, model, column), column.kind) for column in asked_columns(model)
    }
    if not all(cells.values()):
        return None
    rows = max(map(len, cells.values()))
    if any(len(values) not in (1, rows) for values in cells.values()):
        raise InputError("Give each feature one value, or the same number of values as the others.")
    return rows_from_frame(
        model, pd.DataFrame({name: values * (rows // len(values)) for name, values in cells.items()})
    )


def how_understood(asking: Asking, model: Model) -> list[str]:
    """A note for each typed value that could be read in another way."""
    notes = []
    for column in asked_columns(model):
        if column.kind is Kind.NUMBER and chosen_way(asking, model) is Way.TYPED:
            for cell in split_values(asking.at.get(column.name, "")):
                with suppress(InputError):  # the row's own note says so
                    notes.append(typed_number(cell, model.rows.table, column).note)
    return list(filter(None, notes))
