"""The unknowns to calibrate, from typed lines or from a table. Rows with one name are replicates."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from lsq.base import InputError
from lsq.data.defaults import is_row_index
from lsq.data.numbers import parse_number
from lsq.data.table import Kind, Table
from lsq.data.typed import split_values, typed_number
from lsq.model.problem import Problem
from lsq.stats.calibration import Sample


def _gathered(rows: Iterable[tuple[str, list[float]]]) -> list[Sample]:
    found: dict[str | int, list[float]] = {}
    for place, (name, readings) in enumerate(rows):
        found.setdefault(name or place, []).extend(readings)
    named = enumerate(found.items(), 1)
    return [Sample(key if isinstance(key, str) else f"sample {i}", tuple(values)) for i, (key, values) in named]


def typed_samples(text: str, problem: Problem) -> tuple[list[Sample], list[str]]:
    """One on each line: a name if it has one, then its readings. With notes on how they were understood."""
    rows, notes = [], []
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for place, line in enumerate(lines):
        name, cells = _name_and_cells(line)
        if place == 0 and len(lines) > 1 and not any(map(parse_number, cells)):
            continue  # the header of pasted cells
        typed = [typed_number(cell, problem.rows.table, problem.target.column) for cell in cells]
        rows.append((name, [one.value for one in typed]))
        notes += [one.note for one in typed if one.note]
    return _gathered(rows), notes


def _name_and_cells(line: str) -> tuple[str, list[str]]:
    if ":" in line:
        name, _, rest = line.rpartition(":")
        return name.strip(), split_values(rest)
    first, *others = split_values(line) or [""]
    if parse_number(first):
        return "", [first, *others]
    if others:
        return first, others
    spaced = re.fullmatch(r"(.*?\S)[\s,]+([-+−.\d][-+−.,\d\seE]*)", line)
    return (spaced[1], split_values(spaced[2])) if spaced else ("", [line])


def table_samples(table: Table, problem: Problem) -> list[Sample]:
    """The readings are in the target's column, or else in every column of numbers."""
    columns = [column for column in table.columns if column.kind is Kind.NUMBER and not is_row_index(table, column)]
    with suppress(InputError):
        columns = [table.column(problem.model.target, by_position=False)]
    if not columns or columns[0].kind is not Kind.NUMBER:
        raise InputError("The table of unknowns has no column of readings.")
    for column in columns:
        if column.doubt:
            raise InputError(column.doubt)
    labels = [c for c in table.columns if c.kind is Kind.TEXT or (c not in columns and is_row_index(table, c))]
    names = [labels[0].spelled(v) if np.isfinite(v) else "" for v in labels[0].values] if labels else [""] * len(table)
    readings = np.column_stack([column.values for column in columns])
    return _gathered((name, row[np.isfinite(row)].tolist()) for name, row in zip(names, readings, strict=True))
