"""Which rows a model can use, and why it leaves the others out."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lsq.base import Array, Indices, InputError
from lsq.data.table import Column, Table
from lsq.model.spec import Model, Weighting
from lsq.wording import count, listing, number, quoted


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table
    model: Model
    kept: Indices | slice
    dropped: Indices

    def __len__(self) -> int:
        return len(self.table) - len(self.dropped)

    @property
    def lines(self) -> Indices:
        return self.table.lines[self.kept]

    @property
    def left_out_count(self) -> int:
        return len(self.dropped) + len(self.table.skipped)

    def left_out(self, most: int | None = None) -> list[tuple[int, str]]:
        """(line, reason), in the file's order."""
        columns = used_columns(self.table, self.model)
        own = [(int(self.table.lines[row]), self._reason(row, columns)) for row in self.dropped[:most].tolist()]
        return sorted([*own, *islice(self.table.skipped.items(), most)])[:most]

    def summary(self) -> str:
        first = [f"line {line} ({reason})" for line, reason in self.left_out(3)]
        more = [f"{self.left_out_count - 3:,} more"] if self.left_out_count > 3 else []
        return f"{count(self.left_out_count, 'row')} left out: {listing(first + more)}."

    def main_reason(self) -> str:
        """The commonest among the first thousand, with the cells' own text set aside."""
        kinds: dict[str, list[tuple[int, str]]] = {}
        for line, reason in self.left_out(1000):
            kinds.setdefault(re.sub(r"(?<= )“.*”|[\d.]+", "", reason), []).append((line, reason))
        line, reason = max(kinds.values(), key=len)[0]
        return f"The usual reason is as on line {line}: {reason}."

    def _reason(self, row: int, columns: list[Column]) -> str:
        for column in columns:
            if reason := why_unusable(column, row, column.name in self.model.logged):
                return reason
        return "excluded by you" if int(self.table.lines[row]) in self.model.excluded else "its weight is zero"


def why_unusable(column: Column, row: int, logged: bool) -> str | None:
    value = column.values[row]
    if not np.isfinite(value):
        return column.why_missing(row)
    return f"{quoted(column.name)} is {number(value)}, which has no logarithm" if logged and value <= 0 else None


def used_columns(table: Table, model: Model) -> list[Column]:
    names = [model.target, *model.features, *([model.weights] if model.weights else [])]
    return [table.column(name) for name in names]


def select_rows(table: Table, model: Model) -> Rows:
    unusable = np.isin(table.lines, list(model.excluded)) if model.excluded else np.zeros(len(table), bool)
    for column in used_columns(table, model):
        if not np.isfinite(column.extent).all():
            unusable |= ~np.isfinite(column.values)
        if column.name in model.logged:
            unusable |= column.values <= 0
    if model.weights:
        column = table.column(model.weights)
        _check_weights(column, np.where(unusable, 1, column.values), table.lines, model.weighting)
        unusable |= column.values == 0
    dropped = np.flatnonzero(unusable)
    return Rows(table, model, np.flatnonzero(~unusable) if len(dropped) else slice(None), dropped)


def _check_weights(column: Column, values: Array, lines: Indices, weighting: Weighting) -> None:
    negative = (values < 0) & (weighting is not Weighting.INVERSE_SQUARE)
    infinite = (values == 0) & (weighting.power < 0)
    extreme = (np.abs(values) > 1e50) | ((np.abs(values) < 1e-50) & (values != 0) & (weighting.power < 0))
    what = "Standard deviations" if weighting is Weighting.SD else "Weights"
    rules = [f"{what} cannot be negative", "A weight cannot be 1/0", f"{what} must lie between 1e-50 and 1e50"]
    for bad, rule in zip((negative, infinite, extreme), rules, strict=True):
        if bad.any():
            row = int(bad.argmax())
            raise InputError(f"{rule}, but {quoted(column.name)} is {number(values[row])} on line {lines[row]}.")
