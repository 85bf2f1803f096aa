"""Which rows a model can use, and why it leaves the others out."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lsq.base import Array, Indices, InputError
from lsq.data.table import Column, Kind, Table
from lsq.messages import listing
from lsq.model.spec import ModelSpec, Weighting
from lsq.model.table_formulas import passing
from lsq.wording import count, number, quoted

_NO_ROWS = np.zeros(0, dtype=int)


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table
    spec: ModelSpec
    kept: Indices | slice
    dropped: Indices  # for any reason
    filtered: Indices
    held: Indices  # out, for testing

    def __len__(self) -> int:
        return len(self.table) - len(self.dropped)

    @property
    def lines(self) -> Indices:
        return self.table.lines[self.kept]

    @property
    def left_out_count(self) -> int:
        return len(self.dropped) + len(self.table.skipped)

    @property
    def counts(self) -> dict[str, int]:
        """Of the rows that are not used, by why."""
        chosen = {"filtered out": len(self.filtered), "held out": len(self.held)}
        counts = {"left out": self.left_out_count - sum(chosen.values()), **chosen}
        return {why: amount for why, amount in counts.items() if amount}

    def left_out(self, most: int | None = None, one_by_one: bool = False) -> list[tuple[int, str]]:
        """(line, reason), in the file's order. `one_by_one` omits the filtered and the held-out rows."""
        columns = used_columns(self.table, self.spec)
        wholesale = {"filtered out": self.filtered, "held out for testing": self.held}
        own = (
            []
            if one_by_one
            else [(line, why) for why, rows in wholesale.items() for line in self.table.lines[rows[:most]].tolist()]
        )
        single = np.setdiff1d(self.dropped, np.concatenate(list(wholesale.values())), assume_unique=True)
        own += [(int(self.table.lines[row]), self._reason(row, columns)) for row in single[:most].tolist()]
        return sorted([*own, *islice(self.table.skipped.items(), most)])[:most]

    def summary(self) -> str:
        sentences = []
        if amount := self.counts.get("left out"):
            first = [f"line {line} ({reason})" for line, reason in self.left_out(3, one_by_one=True)]
            more = [f"{amount - 3:,} more"] if amount > 3 else []
            sentences.append(f"{count(amount, 'row')} left out: {listing(first + more)}.")
        if len(self.filtered):
            sentences.append(f"{count(len(self.filtered), 'row')} filtered out by {quoted(self.spec.where)}.")
        if len(self.held):
            sentences.append(f"{count(len(self.held), 'row')} held out for testing.")
        return " ".join(sentences)

    def main_reason(self) -> str:
        """The commonest among the first thousand, with the cells' own text set aside."""
        kinds: dict[str, list[tuple[int, str]]] = {}
        for line, reason in self.left_out(1000, one_by_one=True):
            kinds.setdefault(re.sub(r"(?<= )“.*”|[\d.]+", "", reason), []).append((line, reason))
        line, reason = max(kinds.values(), key=len)[0]
        return f"The usual reason is as on line {line}: {reason}."

    def _reason(self, row: int, columns: list[Column]) -> str:
        for column in columns:
            if reason := why_unusable(column, row, column.name in self.spec.logged):
                return reason
        return "excluded by you" if int(self.table.lines[row]) in self.spec.excluded else "its weight is zero"


def why_unusable(column: Column, row: int, logged: bool) -> str | None:
    value = column.values[row]
    if not np.isfinite(value):
        return column.why_missing(row)
    return f"{quoted(column.name)} is {number(value)}, which has no logarithm" if logged and value <= 0 else None


def used_columns(table: Table, spec: ModelSpec) -> list[Column]:
    return [table.column(name) for name in (spec.target, *spec.features, spec.by, spec.weights) if name]


def select_rows(table: Table, spec: ModelSpec) -> Rows:
    unusable = np.isin(table.lines, list(spec.excluded)) if spec.excluded else np.zeros(len(table), bool)
    filtered = np.flatnonzero(~passing(table, spec.where)) if spec.where.strip() else _NO_ROWS
    unusable[filtered] = True
    for column in used_columns(table, spec):
        if not np.isfinite(column.extent).all():
            unusable |= ~np.isfinite(column.values)
        if column.name in spec.logged:
            unusable |= column.values <= 0
    if spec.weights:
        column = table.column(spec.weights)
        _check_weights(column, np.where(unusable, 1, column.values), table.lines, spec.weighting)
        unusable |= column.values == 0
    held = _held_out(table, spec, np.flatnonzero(~unusable)) if spec.holdout else _NO_ROWS
    unusable[held] = True
    dropped = np.flatnonzero(unusable)
    return Rows(table, spec, np.flatnonzero(~unusable) if len(dropped) else slice(None), dropped, filtered, held)


def _held_out(table: Table, spec: ModelSpec, usable: Indices) -> Indices:
    """Over time they are the latest, since a fit is then used to look ahead."""
    dates = [column for column in map(table.column, spec.features) if column.kind is Kind.DATE]
    if dates:
        order = np.argsort(-dates[0].values[usable], kind="stable")
    else:
        order = np.random.default_rng(int(spec.seed)).permutation(len(usable))
    return np.sort(usable[order[: max(round(spec.holdout * len(usable)), 1)]])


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
