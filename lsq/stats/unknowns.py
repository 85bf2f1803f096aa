"""The samples to calibrate come from typed lines, from a table of their own, or from the standards' own sheet."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lsq.base import Array, Indices, InputError
from lsq.data.new_rows import options_for_new_rows
from lsq.data.numbers import parse_number
from lsq.data.reader import read_bytes
from lsq.data.table import Column, Kind, ReadOptions, Table, name_and_unit
from lsq.data.typed import split_values, typed_number
from lsq.messages import listing, say, say_count
from lsq.model.model import Model
from lsq.model.table_formulas import computed, passing, with_column
from lsq.stats.calibration import Sample
from lsq.stats.dilution import dilution_factors
from lsq.stats.roles import (
    Calibrating,
    ColumnRole,
    UnknownsTable,
    are_sample_numbers,
    is_replicate_of,
    measured_columns,
    with_roles,
)
from lsq.wording import quoted

Reader = Callable[[ReadOptions], Table]
_LABELS = (ColumnRole.NAME, ColumnRole.DILUTION, ColumnRole.GROUP)  # read as text, so that 007 and 1:10 stay whole


def typed_samples(text: str, model: Model) -> tuple[list[Sample], list[str]]:
    """Return a sample for each line, which has a name or none and then readings, and notes on how they were read."""
    lines = _lines(text)
    rows = [_name_and_cells(line) for line in lines]
    typed = [[typed_number(cell, model.rows.table, model.target.column) for cell in cells] for _, cells in rows]
    notes = [one.note for row in typed for one in row if one.note]
    names, values = [name for name, _ in rows], [[one.value for one in row] for row in typed]
    unmarked = [i for i, line in enumerate(lines) if not re.search("[:;\t]" if names[i] else "[:;]", line)]
    own = [values[i] for i in unmarked]
    may_be_numbered = all(len(row) > 1 for row in own) and (len(own) > 1 or any(names[i] for i in unmarked))
    if may_be_numbered and are_sample_numbers(
        np.array([row[0] for row in own]), np.concatenate([row[1:] for row in own]), model
    ):
        for i in unmarked:
            names[i], values[i] = f"{names[i]} {values[i][0]:.0f}".strip(), values[i][1:]
        notes.append(
            say(
                "A whole number at the start of a line was taken as the sample's name. "
                "Put ; between readings if it is one."
            )
        )
    return _with_replicates_joined(map(Sample, names, map(tuple, values))), notes


def _lines(text: str) -> list[str]:
    return [line.strip("\r ") for line in text.splitlines() if line.strip()]


def _name_and_cells(line: str) -> tuple[str, list[str]]:
    """Return a typed line's name, which may be empty, and the text of each of its readings."""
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


def pasted_unknowns(text: str, model: Model, chosen: Mapping[str, str]) -> UnknownsTable | None:
    """Return the table in the text, or None if it holds typed lines and not a header or a spreadsheet's cells."""
    lines = _lines(text)
    has_header = len(lines) > 1 and not any(map(parse_number, _name_and_cells(lines[0])[1]))
    are_cells = len(lines) > 1 and {line.count("\t") for line in lines} == {lines[0].count("\t") or 1}
    if not (has_header or are_cells):
        return None
    data = "\n".join(lines).encode(errors="replace")

    def read(options: ReadOptions) -> Table:
        options = replace(options, encoding="utf-8", header=int(has_header), separator="\t" if are_cells else None)
        return read_bytes(data, "unknowns", options)

    return read_unknowns(read, model, chosen)


def read_unknowns(read: Reader, model: Model, chosen: Mapping[str, str]) -> UnknownsTable:
    """Return a table of unknowns, which is read once to find the roles, and again as each role needs."""
    standards, target = model.rows.table, model.target.column
    first = read(options_for_new_rows(standards, [target]))
    found = with_roles(_with_target(first, target), model, chosen)
    sources = {source.name: source for source in measured_columns(target)}

    def expected(column: Column) -> Column:
        role = found.roles[column.name]
        if role in _LABELS:
            return replace(column, kind=Kind.TEXT, aliases=())
        like = sources.get(column.name, target if role is ColumnRole.READING else column)
        return replace(like, name=column.name, aliases=())

    options = options_for_new_rows(standards, [expected(c) for c in first.columns if not c.uncertainty_of])
    second = read(replace(options, header=first.reading.header))
    is_same_layout = second.names == first.names and len(second) == len(first)
    return replace(found, table=_with_target(second, target)) if is_same_layout else found


def _with_target(table: Table, target: Column) -> Table:
    """Return the table with the target added, if that is computed from several columns and the table has them all."""
    sources = measured_columns(target)
    is_given = target.name in table.names and target.name not in [source.name for source in sources]
    if len(sources) > 1 and not is_given:
        with suppress(InputError):
            given = {source.name: table.column(source.name, by_position=False) for source in sources}
            return with_column(table, _computed_from(given, target, table))
    return table


def _computed_from(given: Mapping[str, Column], column: Column, table: Table) -> Column:
    """Return one of the standards' columns for the unknowns, which give a column for each that was measured."""
    if column.formula:
        inputs = tuple(_computed_from(given, source, table) for source in column.sources)
        return computed(replace(table, columns=inputs), column.formula)
    own = given[column.name]
    if own.doubt:
        raise InputError(own.doubt)
    unit, wanted = (one.unit or name_and_unit(one.name)[1] for one in (own, column))
    if unit and wanted and unit != wanted and not unit.isdecimal():
        text = say(
            "In the unknowns {column} is in {unit}, but the standards are in {wanted}.",
            column=quoted(own.name),
            unit=quoted(unit),
            wanted=quoted(wanted),
        )
        raise InputError(text)
    return replace(own, name=column.name)


def rows_without_x(model: Model) -> Indices:
    """Return the rows of the standards' own sheet that have a reading but no x, unless the user has ruled them out."""
    table, spec, rows = model.rows.table, model.spec, model.rows.dropped
    if not len(rows) or model.features[0].column.kind is not Kind.NUMBER:
        return rows[:0]
    rows = rows[np.isnan(model.features[0].column.values[rows]) & np.isfinite(model.target.column.values[rows])]
    if len(rows) and spec.where.strip():
        # A condition on x has no value in these rows, and must not rule them out.
        rows = rows[~passing(table, f"not ({spec.where})")[rows]]
    return rows[~np.isin(table.lines[rows], list(spec.excluded))]


def offer_of_own_unknowns(model: Model) -> str:
    """Return a sentence on the rows that have a reading but no x, or an empty one if there are none."""
    if not (count := len(rows_without_x(model))):
        return ""
    return say_count(
        "{count:,} row has a reading but no {x}, and can be calibrated as an unknown.",
        "{count:,} rows have a reading but no {x}, and can be calibrated as unknowns.",
        count,
        x=quoted(model.features[0].column.name),
    )


def own_unknowns(model: Model, chosen: Mapping[str, str]) -> UnknownsTable | None:
    """Return the rows of the standards' own sheet that have a reading but no x, or None if there are none."""
    rows, x = rows_without_x(model), model.features[0].column
    if not len(rows):
        return None
    table = model.rows.table.taking(rows)
    # Where x would stand, there is often the sample's name.
    written = [x.unread.get(row, "") for row in rows.tolist()]
    levels, codes = np.unique(written, return_inverse=True)
    names = Column(x.name, Kind.TEXT, codes.astype(float), tuple(levels.tolist()))
    table = replace(table, columns=tuple(names if column.name == x.name else column for column in table.columns))
    # The standards were fitted on one column, so its neighbours are no replicates of it.
    known = {model.spec.target: ColumnRole.READING, x.name: ColumnRole.IGNORED}
    found = replace(with_roles(table, model, {**known, **chosen}), is_own_sheet=True)
    if not found.columns(ColumnRole.NAME) and all(written) and len(levels) == len(rows) and x.name not in chosen:
        return replace(found, roles=found.roles | {x.name: ColumnRole.NAME})
    return found


def table_samples(unknowns: UnknownsTable, model: Model) -> tuple[list[Sample], list[str]]:
    """Return the samples in a table, and notes on what was made of its columns."""
    if unknowns.doubt:
        raise InputError(unknowns.doubt)
    table, columns = unknowns.table, unknowns.columns(ColumnRole.READING)
    readings = np.column_stack([_readings(column, table, model) for column in columns])
    names, groups = (_texts(unknowns.columns(role), table) for role in (ColumnRole.NAME, ColumnRole.GROUP))
    dilutions, dilution_notes = dilution_factors(unknowns, model)
    sds = next((_numbers(column) for column in unknowns.columns(ColumnRole.SD)), np.full(len(table), np.nan)).tolist()
    if unknowns.is_own_sheet:
        names = [name or say("line {line}", line=line) for name, line in zip(names, table.lines.tolist(), strict=True)]
    rows = (
        Sample(name, tuple(row[np.isfinite(row)].tolist()), dilution, group, sd if math.isfinite(sd) else None)
        for name, row, dilution, group, sd in zip(names, readings, dilutions, groups, sds, strict=True)
    )
    return _with_replicates_joined(rows), [*_notes(unknowns, readings, model), *dilution_notes]


def _numbers(column: Column) -> Array:
    if column.doubt:
        raise InputError(column.doubt)
    if column.kind is not Kind.NUMBER:
        text = say("In the unknowns {column} holds no numbers. Give it another role.", column=quoted(column.name))
        raise InputError(Calibrating.advice("roles", text, "COL=ignored"))
    return column.values


def _is_raw(column: Column, model: Model) -> bool:
    """Return whether a column of readings holds what the target is computed from, and not yet the target."""
    source, *others = measured_columns(model.target.column) or [model.target.column]
    return bool(model.target.column.formula) and not (others or column.formula) and is_replicate_of(column, source)


def _readings(column: Column, table: Table, model: Model) -> Array:
    """Return a column's readings as values of the target."""
    _numbers(column)
    target = model.target.column if _is_raw(column, model) else replace(model.target.column, formula="")
    return _computed_from({measured_columns(target)[0].name: column}, target, table).values


def _texts(columns: list[Column], table: Table) -> list[str]:
    """Return each row's cells in these columns as one text."""
    return [
        " ".join(column.spelled(column.values[row]) for column in columns if np.isfinite(column.values[row]))
        for row in range(len(table))
    ]


def _notes(unknowns: UnknownsTable, readings: Array, model: Model) -> list[str]:
    columns, target = unknowns.columns(ColumnRole.READING), model.target.column
    notes: list[str] = [
        say("The readings are those under {columns}.", columns=listing(quoted(c.name) for c in columns))
    ]
    if any(column.formula or _is_raw(column, model) for column in columns):
        notes.append(say("They were computed as for the standards, by {formula}.", formula=quoted(target.formula)))
    lost = [
        int(unknowns.table.lines[row])
        for column, values in zip(columns, readings.T, strict=True)
        for row in np.flatnonzero(~np.isfinite(values)).tolist()
        if row in column.unread or np.isfinite(column.values[row])
    ]
    if lost:
        notes.append(
            say_count(
                "A reading on line {lines} of the unknowns gives no value, and was left out.",
                "Readings on lines {lines} of the unknowns give no value, and were left out.",
                len(set(lost)),
                lines=listing(sorted(set(lost))),
            )
        )
    return notes


def _with_replicates_joined(rows: Iterable[Sample]) -> list[Sample]:
    """Return one sample for the rows that share a name, a dilution and a group. A row with no name stands alone."""
    replicates: dict[object, list[Sample]] = {}
    for position, row in enumerate(rows):
        replicates.setdefault((row.name or position, row.dilution, row.group), []).append(row)
    samples = []
    for number, own in enumerate(replicates.values(), 1):
        variances = [row.sd**2 for row in own for _ in row.readings if row.sd is not None]
        samples.append(
            replace(
                own[0],
                name=own[0].name or say("sample {number}", number=number),
                readings=tuple(reading for row in own for reading in row.readings),
                sd=math.sqrt(np.mean(variances)) if variances else None,
            )
        )
    return samples
