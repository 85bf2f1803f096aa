"""Rows to predict from, read as the fitted file was."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lsq.base import Array
from lsq.data.levels import level_key
from lsq.data.table import Column, ReadOptions, Table
from lsq.data.typed import decimal_of


def options_for_new_rows(table: Table, features: Sequence[Column]) -> ReadOptions:
    """New rows keep the file's conventions and the features' types; their layout is their own."""
    uses = Counter(spelling for column in table.columns for spelling in {column.name, *column.aliases})
    return ReadOptions(
        decimal=table.options.decimal,
        date_order=table.options.date_order,
        missing=table.options.missing,
        keep_totals=True,
        expected={column.name: column.kind for column in features},
        conventions={column.name: replace(column.convention, decimal=decimal_of(table, column)) for column in features},
        aliases={
            alias: column.name
            for column in features
            for alias in column.aliases
            if uses[alias] == 1 and not alias.isdecimal()
        },
    )


def matching_levels(new: Column, fitted: Column, seen: Iterable[int]) -> Array:
    """For each new row, its level's position among the fitted column's; NaN unless that position is in `seen`."""
    known = {level_key(fitted.levels[code]): code for code in seen}
    codes = np.array([*(known.get(level_key(level), np.nan) for level in new.levels), np.nan], dtype=float)
    matched: Array = codes[np.nan_to_num(new.values, nan=-1).astype(int)]
    return matched
