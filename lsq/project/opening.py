"""From a project to its table, and to the rows that it asks to predict."""

from dataclasses import dataclass, replace

from lsq.base import InputError
from lsq.data.edits import with_edits
from lsq.data.examples import EXAMPLES
from lsq.data.reader import from_frame, read_bytes
from lsq.data.table import Table
from lsq.model.spec import ModelSpec, choose_columns
from lsq.model.table_formulas import with_computed
from lsq.project.record import Project, Source
from lsq.project.saved import from_file, is_project_file
from lsq.wording import quoted


@dataclass(frozen=True, eq=False)
class Opened:
    project: Project
    table: Table  # as read, without the edits
    notes: list[str]


def project_from(name: str, data: bytes) -> Project:
    """A project file, or a new project on a data file."""
    return from_file(data) if is_project_file(name, data) else Project(Source.file(name, data))


def read_source(project: Project) -> Table:
    source = project.source
    if source.example:
        return EXAMPLES[source.example].table()
    if source.rows is not None:
        return source.rows if isinstance(source.rows, Table) else from_frame(source.rows)
    if source.data is None:
        raise InputError(f"The file {quoted(source.name)} is missing.")
    return read_bytes(source.data, source.name, project.reading)


def open_project(project: Project) -> Opened:
    """A change in the reading can take away the rows or the columns that other choices name."""
    table, notes = read_source(project), []
    try:
        edited = with_edits(table, project.edits)
    except InputError:
        raise InputError("Read this way, it lacks rows or columns that were edited. Undo the edits first.") from None
    try:
        edited = with_computed(edited, project.spec.computed)
    except InputError as error:
        raise InputError(f"Read this way, a computed column no longer works. Remove it first. {error}") from None
    spec = _carried_over(project.spec, edited)
    if spec is None:
        if project.spec.target:
            notes.append("The model's columns are gone, so they were chosen afresh.")
        project = replace(project, spec=choose_columns(edited, ModelSpec(computed=project.spec.computed))).change(
            rate=None, start=None, axes=()
        )
    else:
        project = replace(project, spec=spec)
    return Opened(project, table, notes)


def _carried_over(spec: ModelSpec, table: Table) -> ModelSpec | None:
    """In the names that its columns now have."""
    try:
        spec = spec.in_names(lambda name: table.column(name, by_position=False).name)
    except InputError:
        return None
    if spec.excluded:
        spec = replace(spec, excluded=spec.excluded.intersection(table.lines.tolist()))
    return spec if spec.target else None
