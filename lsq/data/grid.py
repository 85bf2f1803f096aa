"""A grid holds the cells below a file's header, still as text."""

from dataclasses import dataclass, field
from typing import Any

from lsq.base import Indices
from lsq.data.cells import Row
from lsq.data.excerpt import Source
from lsq.data.layout import Layout
from lsq.data.table import Reading


@dataclass(frozen=True)
class Grid:
    columns: list[Any]  # of Arrow strings
    lines: Indices
    layout: Layout
    reading: Reading
    source: Source
    misfits: dict[int, str] = field(default_factory=dict)  # by position, why a row's cells fit no columns
    notes: tuple[str, ...] = ()

    def row(self, position: int) -> Row:
        return [column[position].as_py().strip() for column in self.columns]
