"""The unknowns to calibrate, from typed lines or from a table. Rows with one name are replicates."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lsq.base import InputError
from lsq.data.new_rows import options_for_new_rows
from lsq.data.numbers import parse_number
from lsq.data.reader import read_bytes
from lsq.data.table import Column, Kind, ReadOptions, Table, loosely
from lsq.data.typed import split_values, typed_number
from lsq.messages import listing
from lsq.model.model import Model
from lsq.stats.calibration import Sample
from lsq.wording import quoted

_LABEL = re.compile(
    r"^(sample|unknown|probe|name|id|no|nr|tube|vial|well|#|样品|编号)(\W?(id|no|nr|number))?\W*$", re.IGNORECASE
)
_FIRST_IS_A_NAME = (
    "A whole number at the start of a line was taken as the sample's name. Put ; between readings if it is one."
)


def _gathered(rows: Iterable[tuple[str, list[float]]]) -> list[Sample]:
    found: dict[str | int, list[float]] = {}
    for place, (name, readings) in enumerate(rows):
        found.setdefault(name or place, []).extend(readings)
    named = enumerate(found.items(), 1)
    return [Sample(key if isinstance(key, str) else f"sample {i}", tuple(values)) for i, (key, values) in named]


def typed_samples(text: str, model: Model) -> tuple[list[Sample], list[str]]:
    """One on each line: a name if it has one, then its readings. With notes on how they were understood."""
    lines = [line.strip("\r ") for line in text.splitlines() if line.strip()]
    rows = [_name_and_cells(line) for line in lines]
    if len(rows) > 1 and not any(map(parse_number, rows[0][1])):  # pasted cells, with their header
        options = replace(options_for_unknowns(model), encoding="utf-8", header=1)
        return table_samples(read_bytes(text.strip().encode(errors="replace"), "unknowns", options), model)
    typed = [[typed_number(cell, model.rows.table, model.target.column) for cell in cells] for _, cells in rows]
    notes = [one.note for row in typed for one in row if one.note]
    names, values = [name for name, _ in rows], [[one.value for one in row] for row in typed]
    unmarked = [i for i, line in enumerate(lines) if not re.search("[:;\t]" if names[i] else "[:;]", line)]
    own = [values[i] for i in unmarked]
    may_be_numbered = all(len(row) > 1 for row in own) and (len(own) > 1 or any(names[i] for i in unmarked))
    if may_be_numbered and _are_labels([row[0] for row in own], [value for row in own for value in row[1:]]):
        for i in unmarked:
            names[i], values[i] = f"{names[i]} {values[i][0]:.0f}".strip(), values[i][1:]
        notes.append(_FIRST_IS_A_NAME)
    return _gathered(zip(names, values, strict=True)), notes


def _are_labels(first: Iterable[float], others: Iterable[float]) -> bool:
    """Whole numbers that stand before readings with decimals."""
    return all(value % 1 == 0 for value in first) and any(value % 1 > 0 for value in others)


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


def options_for_unknowns(model: Model) -> ReadOptions:
    return options_for_new_rows(model.rows.table, [model.target.column])


def table_samples(table: Table, model: Model) -> tuple[list[Sample], list[str]]:
    """With a note of the columns that it took for the readings."""
    numeric = [column for column in table.columns if column.kind is Kind.NUMBER and not column.is_empty]
    label = next((column for column in table.columns if column.kind is Kind.TEXT), None)
    if len(numeric) > 1 and numeric[0] is table.columns[0] and loosely(numeric[0].name) != loosely(model.spec.target):
        others = np.concatenate([column.values for column in numeric[1:]])
        if _LABEL.search(numeric[0].name) or _are_labels(numeric[0].values, others):
            label, numeric = label or numeric[0], numeric[1:]
    columns = _reading_columns(numeric, model.spec.target)
    names = (
        [label.spelled(value) if np.isfinite(value) else "" for value in label.values] if label else [""] * len(table)
    )
    readings = np.column_stack([column.values for column in columns])
    samples = _gathered((name, row[np.isfinite(row)].tolist()) for name, row in zip(names, readings, strict=True))
    return samples, [f"The readings are those under {listing(quoted(column.name) for column in columns)}."]


def _reading_columns(numeric: list[Column], target: str) -> list[Column]:
    """Those named after the target; or else all, if they are one name with different numbers."""

    def stem(name: str) -> str:
        return re.sub(r"[\W\d_]+", "", loosely(name))

    columns = [column for column in numeric if stem(column.name) == stem(target)] or numeric
    if not columns:
        raise InputError("The table of unknowns has no column of readings.")
    if len({stem(column.name) for column in columns}) > 1:
        raise InputError(
            f"It is unclear which of {listing(quoted(column.name) for column in columns)} hold readings. "
            f"Name those {quoted(target)}, with a number after it for replicates."
        )
    for column in columns:
        if column.doubt:
            raise InputError(column.doubt)
    return columns
