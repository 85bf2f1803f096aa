"""The columns to fit when the user has not said."""

import re

import numpy as np

from lsq.base import InputError
from lsq.data.table import Column, Kind, Table
from lsq.wording import quoted

_INDEX_NAME = re.compile(r"column 1|unnamed: ?0|index|idx|id|row|no\.?|nr\.?|#|obs|rownames|序号|编号", re.IGNORECASE)


def is_row_index(table: Table, column: Column) -> bool:
    """Named like an index, or not named at all, and counting upwards in whole numbers."""
    values = column.values[:1000]
    if column.kind is not Kind.NUMBER or not _INDEX_NAME.fullmatch(column.name) or np.any(values % 1 != 0):
        return False
    if table.reading.header == 0 and column.name == "column 1":
        return bool(values[0] in (0, 1) and np.all(np.diff(values) == 1))
    return len(np.unique(values)) == len(values)


def default_target(table: Table, taken: set[str | None]) -> str:
    numeric = [c for c in table.columns if c.kind is Kind.NUMBER and c.name not in taken and not c.is_empty]
    if not numeric:
        raise InputError("No column of numbers is left to be the target.")
    return next((c for c in reversed(numeric) if not is_row_index(table, c)), numeric[-1]).name


def default_feature(table: Table, taken: set[str | None]) -> str:
    def rank(column: Column) -> int:
        if column.kind is Kind.TEXT:
            return 2 if len(column.levels) <= len(table) / 2 else 4
        return 1 if column.kind is Kind.DATE else 3 if is_row_index(table, column) else 0

    others = [c for c in table.columns if c.name not in taken and not c.is_empty]
    if empty := [c.name for c in table.columns if c.is_empty and not others]:
        raise InputError(f"A fit needs two columns, but {quoted(empty[0])} has no values.")
    if not others:
        raise InputError(
            "A fit needs two columns, and only one was found. "
            "If there are more, choose the separator on the Data page (--separator)."
        )
    return min(others, key=rank).name
