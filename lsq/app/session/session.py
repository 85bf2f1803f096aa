"""One visitor's project, and what is derived from it. Nothing here is shared between visitors."""

import gc
import secrets
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import streamlit as st

from lsq.app.session.job import Job
from lsq.base import InputError
from lsq.data.edits import with_edits
from lsq.data.table import Kind, Table
from lsq.launcher import file_to_open
from lsq.messages import in_app
from lsq.model.build import build_model
from lsq.model.model import Model
from lsq.model.table_formulas import curve_parameters, with_computed
from lsq.project.links import Link, from_link, is_link, to_link
from lsq.project.opening import Opened, open_project, project_from
from lsq.project.record import Project
from lsq.solve.fit import Fit, Solver
from lsq.solve.methods import suited_method
from lsq.stats.derived_values import usable_formulas
from lsq.stats.inference import Inference
from lsq.wording import quoted

T = TypeVar("T")
SESSION_KEY = "lsq"
_OUTLIVE_THE_PROBLEM = ("table", "ranking", "few-valued")
_LARGE = 5_000_000  # cells


@dataclass(frozen=True, eq=False)
class Loading:
    project: Project
    work: str
    job: Job[Opened]


@dataclass(frozen=True)
class Refusal:
    message: str
    project: Project | None = None  # if another way of reading it may yet work


class Session:
    """Only the actions here change the project, and only callbacks call them."""

    project: Project

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self.id = secrets.token_hex(4)
        self.ticket = secrets.token_hex()  # lets this visitor's browser, and no other, fetch and return files
        self.returned_files: deque[tuple[str, bytes]] = deque(maxlen=2)  # the data and any new rows, with digests
        self.arrived_by = dict(parameters) if is_link(parameters) else {}
        self.loading: Loading | None = None
        self.refusal: Refusal | None = None
        self.awaited: tuple[Project, str] | None = None  # work that came back without its file
        self.notices: list[str] = []
        self.notices_seen = False
        self.page = ""
        self.latest_run, self.running = object(), threading.Lock()
        self.uploads = 0  # in the uploader's key, so that it forgets a file that is no longer on screen
        self.scratch: dict[str, Any] = {}  # the widgets' and components' own bookkeeping
        self._derived: dict[str, tuple[object, Any]] = {}

        project, notes = from_link(parameters)
        self._adopt(replace(open_project(project), notes=notes), _new_work())
        if not self.arrived_by and (file := file_to_open(parameters)):
            self.load_file(*file)

    def close(self) -> None:
        """Emptied by hand, since Streamlit keeps hold of the last session that it served."""
        self._stop_loading()
        vars(self).clear()

    def notify(self, message: str | Exception) -> None:
        self.clear_seen_notices()
        self.notices.append(in_app(message))

    def clear_seen_notices(self) -> None:
        if self.notices_seen:
            self.notices, self.notices_seen = [], False

    def act(self, action: Callable[[Project], Project]) -> bool:
        """An action that is refused changes nothing, and leaves a notice."""
        try:
            self._become(action(self.project))
        except InputError as error:
            self.notify(error)
            return False
        return True

    def insist(self, **changes: Any) -> None:
        """A refusal raises InputError, in place of a notice."""
        self._become(self.project.change(**changes))

    def try_change(self, **changes: Any) -> None:
        """For what is typed. Unless the result can be fitted, it raises InputError and the last good fit stays."""
        after = self.project.change(**changes)
        table = self._table_of(after)
        after = after if changes.get("fix") or changes.get("bound") else _with_fitting_model(after, table)
        model = self._problem_of(after, table)
        model.linearised(None)
        if "start" in changes and after.descent.start:
            model.check_start(after.descent.start)
        self._become(after)

    def _become(self, after: Project) -> None:
        self.clear_seen_notices()
        before, table = self.project, self._table_of(after)
        if before.spec.weights and not after.spec.weights and after.spec.features != before.spec.features:
            self.notify(f"The weights went with {quoted(before.spec.weights)}, so there are none now.")
        self.project = self._with_fitting_start(_with_fitting_model(after, table), table)

    def change(self, **changes: Any) -> None:
        self.act(lambda project: project.change(**changes))

    def undo_edit(self) -> None:
        self.act(Project.undo_edit)

    def _with_fitting_start(self, project: Project, table: Table) -> Project:
        """An edit or an exclusion can change the terms."""
        start = project.descent.start
        with suppress(InputError):
            if start is not None and not self._problem_of(project, table).takes(start):
                return project.set({"start": None})
        return project

    def load_example(self, key: str) -> None:
        self._stop_loading()
        self._adopt(open_project(from_link({"example": key})[0]), _new_work())
        self.uploads += 1

    def load_file(self, name: str, data: bytes) -> None:
        try:
            project = project_from(name, data)
        except InputError as error:
            self._refuse(name, error, None)
            return
        if self.awaited and self.awaited[0].source.digest == project.source.digest and not project.spec.target:
            self.load(replace(self.awaited[0], source=project.source), self.awaited[1])
        else:
            self.load_new(project)

    def load_new(self, project: Project) -> None:
        """A plain data file keeps only the method from before."""
        self.load(
            project if project.spec.target else project.set({"method": suited_method(self.project.method, False)})
        )

    def load(self, project: Project, work: str = "") -> None:
        """`work` names earlier work that this continues. The page then waits for it, where progress can be shown."""
        self._stop_loading()
        work = work or _new_work()
        if project.source.digest and project.source.data is None:
            self.awaited, self.refusal = (project, work), None
        else:
            self.loading = Loading(project, work, Job(lambda: open_project(project)))

    def _stop_loading(self) -> None:
        if self.loading:
            self.loading.job.cancel()
        self.loading = None

    def finish_loading(self) -> None:
        """A file that cannot be read leaves the loaded work as it is."""
        while loading := self.loading:
            try:
                opened = loading.job.result()
            except CancelledError:
                continue  # something newer has taken its place
            except InputError as error:
                if self.loading is loading:
                    self._refuse(loading.project.source.name, error, loading.project)
            except Exception:
                self.loading = None  # or every later run would meet the same fault
                raise
            else:
                if self.loading is loading:
                    self._adopt(opened, loading.work)

    def _refuse(self, name: str, error: InputError, project: Project | None) -> None:
        self._stop_loading()
        self.refusal = Refusal(f"{quoted(name)} was not loaded. {in_app(error)}", project)

    def clear_refusal(self) -> None:
        self.refusal = None

    def dismiss_refusal(self) -> None:
        self.clear_refusal()
        self.uploads += 1

    def _adopt(self, opened: Opened, work: str) -> None:
        self._derived = {}
        self.project, self.unedited, self.work = opened.project, opened.table, work
        self.loading = self.refusal = self.awaited = None
        self.notices, self.notices_seen = opened.notes, False
        self.project = self._with_fitting_start(self.project, self.table)

    def derive(self, slot: str, key: object, compute: Callable[[], T]) -> T:
        """The latest result for each slot.

        The key must hold all that `compute` reads: an interrupted run can still finish its work after
        the project has changed.
        """
        entry = self._derived.get(slot)
        if entry is None or entry[0] != key:
            entry = self._derived[slot] = (key, compute())
        result: T = entry[1]
        return result

    def _table_of(self, project: Project) -> Table:
        read, texts = self.unedited, project.spec.computed
        return self.derive(
            "table", (read, project.edits, texts), lambda: with_computed(with_edits(read, project.edits), texts)
        )

    def _problem_of(self, project: Project, table: Table) -> Model:
        def build() -> Model:
            self._derived = {slot: entry for slot, entry in self._derived.items() if slot in _OUTLIVE_THE_PROBLEM}
            if len(table) * len(table.columns) > _LARGE:
                gc.collect()  # finished pages hold the last problem's arrays in cycles
            return build_model(table, project.spec)

        return self.derive("problem", (table, project.spec), build)

    @property
    def table(self) -> Table:
        return self._table_of(self.project)

    @property
    def model(self) -> Model:
        return self._problem_of(self.project, self.table)

    @property
    def fit(self) -> Fit:
        return self.solved(self.project.solver)

    def solved(self, solver: Solver) -> Fit:
        model = self.model
        return self.derive(solver.label, (model, solver), lambda: solver.solve(model))

    @property
    def inference(self) -> Inference:
        asked = self.project.uncertainty
        return Inference(self.fit, replace(asked, derive=usable_formulas(self.fit, asked.derive)))

    def link(self) -> Link:
        if self.awaited or not (link := to_link(self.project)):
            return {}
        try:
            _ = self.model
        except InputError:
            return to_link(self.project, can_be_fitted=False)
        return link


def _with_fitting_model(project: Project, table: Table) -> Project:
    """Without a season that has lost its date, or a fixed value or a bound that has lost its parameter."""
    spec = project.spec
    if spec.season and all(table.column(name).kind is not Kind.DATE for name in spec.features):
        return project.set({"season": None})
    if not (spec.features and (spec.fix or spec.bound)):
        return project
    known = curve_parameters(table, spec.curve, spec.features[0])
    kept = {
        name: tuple(one for one in project.get(name) if one.partition("=")[0].strip() in known)
        for name in ("fix", "bound")
    }
    return project.set(kept)


def _new_work() -> str:
    return secrets.token_hex(8)


def session() -> Session:
    if SESSION_KEY not in st.session_state:
        st.session_state[SESSION_KEY] = Session(st.query_params.to_dict())
    current: Session = st.session_state[SESSION_KEY]
    return current
