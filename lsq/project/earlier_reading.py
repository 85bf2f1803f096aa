"""A project from 0.2.0 names rows and columns as that version read its file, so newer guesses must not move them."""

import re
from dataclasses import replace

import numpy as np

from lsq.base import InputError
from lsq.data.examples import EXAMPLES
from lsq.data.layout import head_lines
from lsq.data.reader import read_bytes
from lsq.data.table import Kind, Table
from lsq.project.earlier_names import with_earlier_names
from lsq.project.record import Project


def with_earlier_reading(project: Project) -> Project:
    """Return the project with reading settings that keep its rows and columns what they were when it was saved.

    Other changes in the reading need none: lines keep their numbers, and an added column goes after the file's own.
    """
    source = project.source
    if source.example:
        return replace(project, spec=with_earlier_names(project.spec, EXAMPLES[source.example].table()))
    project = project.set({"transpose": False})
    try:
        head = read_bytes(
            source.data or b"", source.name, replace(project.reading, last_row=head_lines(project.reading))
        )
    except InputError:
        return replace(project, spec=with_earlier_names(project.spec, None))
    project = replace(project, spec=with_earlier_names(project.spec, head))
    target = project.spec.target
    had_no_names = project.reading.header is None and re.fullmatch(r"column \d+", target) and target not in head.names
    types = _earlier_types(head, project) | project.reading.types
    return project.set({"types": types} | ({"header": 0} if had_no_names else {}))


def _earlier_types(head: Table, project: Project) -> dict[str, str]:
    """Return the types that 0.2.0 gave to stamps of digits, to serial dates, and to categories such as "10 (5)"."""
    types: dict[str, str] = {}
    used = (*project.spec.features, project.spec.by)
    for column in head.columns:
        is_guess = column.convention.digit_stamps or column.convention.serial_dates
        if is_guess and not _is_declared(column.name, head, project):
            types[column.name] = Kind.NUMBER.value
        elif column.uncertainty_of in used and np.isfinite(column.values).mean() > 0.5:
            types[column.uncertainty_of] = Kind.TEXT.value
    return types


def _is_declared(name: str, head: Table, project: Project) -> bool:
    return any(head.column(key).name == name for key in project.reading.types)
