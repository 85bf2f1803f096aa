"""A file is read in the background, and replaces the open work only once it has been read whole."""

import secrets
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

from lsq.app.session.job import Job
from lsq.base import InputError
from lsq.messages import Message, message_of, say, together
from lsq.project.opening import Opened, open_project, project_from
from lsq.project.record import Project
from lsq.wording import quoted


@dataclass(frozen=True, eq=False)
class Pending:
    """This is work that is not open yet. `work` names it in the browser's storage."""

    project: Project
    work: str
    job: Job[Opened] | None = None  # None while its file is awaited from the user


@dataclass(frozen=True)
class Refusal:
    message: Message
    project: Project | None = None  # if another way of reading it may yet work


def new_work_id() -> str:
    return secrets.token_hex(8)


class Loader:
    def __init__(self, adopt: Callable[[Opened, str], None], carry_over: Callable[[Project], Project]) -> None:
        """`adopt` opens finished work, and `carry_over` gives a new data file the choices that it inherits."""
        self._adopt, self._carry_over = adopt, carry_over
        self.loading: Pending | None = None
        self.awaited: Pending | None = None  # work that came back without its file
        self.refusal: Refusal | None = None
        self.uploads = 0  # in the uploader's key, so that it forgets a file that is no longer on screen

    def load_file(self, name: str, data: bytes) -> None:
        try:
            project = project_from(name, data)
        except InputError as error:
            self._refuse(name, error, None)
            return
        awaited = self.awaited
        if awaited and awaited.project.source.digest == project.source.digest and not project.spec.target:
            self.load(replace(awaited.project, source=project.source), awaited.work)
        else:
            self.load_new(project)

    def load_new(self, project: Project) -> None:
        self.load(project if project.spec.target else self._carry_over(project))

    def load(self, project: Project, work: str = "") -> None:
        """Begin to read a project's file. `work` names earlier work that this continues."""
        self.stop()
        work = work or new_work_id()
        if project.source.is_missing:
            self.awaited, self.refusal = Pending(project, work), None
        else:
            self.loading = Pending(project, work, Job(lambda: open_project(project)))

    def finish(self) -> None:
        """Wait for the file, where progress can be shown. One that cannot be read leaves the open work as it is."""
        while (loading := self.loading) and loading.job:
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
                    self.open(opened, loading.work)

    def open(self, opened: Opened, work: str) -> None:
        self.stop()
        self.refusal = self.awaited = None
        self._adopt(opened, work)

    def stop(self) -> None:
        if self.loading and self.loading.job:
            self.loading.job.cancel()
        self.loading = None

    def clear_refusal(self) -> None:
        self.refusal = None

    def empty_uploader(self) -> None:
        self.refusal = None
        self.uploads += 1

    def _refuse(self, name: str, error: InputError, project: Project | None) -> None:
        self.stop()
        self.refusal = Refusal(together(say("{file} was not loaded.", file=quoted(name)), message_of(error)), project)
