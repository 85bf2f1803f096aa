"""Work is kept in the visitor's own browser, never on the server's disk. This is the server's side of that."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.shell.kept_files import MAX_KEPT_BYTES, address_for
from lsq.app.shell.visitors import Visit
from lsq.app.widgets.components import mount
from lsq.base import MEGABYTE, InputError
from lsq.messages import listing
from lsq.project.links import from_link, to_link
from lsq.project.record import Project
from lsq.project.saved import from_json, to_json

_COOKIE = "lsq-keeps-work"  # holds nothing; it only says that this browser may have some


@dataclass
class Greeting:
    """The browser greets a new session with any work that it has kept."""

    has_come: bool = False


def is_expected(state: Session) -> bool:
    """Whether to wait for the browser's work, so as not to show the example in its place meanwhile."""
    return _COOKIE in st.context.cookies and not state.memory(Greeting).has_come


def show(state: Session) -> None:
    data = {
        "cookie": _COOKIE,
        "arrivedBy": state.arrived_by,
        "session": state.id,
        "filesAt": address_for(state),
        "work": None if is_expected(state) else _work(state),
    }
    mount("keeper", state, data, lambda message: _hear(state, message))
    _run_again_on_reconnecting()


@st.fragment(run_every=timedelta(days=1))
def _run_again_on_reconnecting() -> None:
    """Streamlit does that only for a page with a timed fragment.

    Otherwise the work would come back only at the first action after a sleep or a restart, and that action be lost.
    """


def _work(state: Session) -> dict[str, Any]:
    shown = state.loader.awaited or state
    project, work = shown.project, shown.work
    small = [file.digest for file in project.files if file.data and len(file.data) <= MAX_KEPT_BYTES]
    spec = project.spec
    return {
        "id": work,
        "title": project.source.name + (" (edited)" if project.edits else ""),
        "about": f"{spec.target} against {listing(spec.features, 3)}",
        "choices": to_json(project),
        "link": state.link(),
        "isOwn": not to_link(project),
        "isUntouched": _is_untouched(state, project),
        "digests": [file.digest for file in project.files],
        "keepable": small,
        "tooLarge": [file.name for file in project.files if file.data and file.digest not in small],
        "limit": MAX_KEPT_BYTES // MEGABYTE,
    }


def _is_untouched(state: Session, project: Project) -> bool:
    key = project.source.example
    return key is not None and project == state.cached("untouched", key, lambda: from_link({"example": key})[0])


def _hear(state: Session, message: dict[str, Any]) -> None:
    state.memory(Greeting).has_come = True
    if work := message.get("work"):
        returned = state.memory(Visit).returned_files
        files = dict(returned)
        returned.clear()
        try:
            project = from_json(work["choices"], files)
        except InputError as error:
            state.notices.add(f"The work kept in this browser cannot be opened. {error}")
            return
        state.loader.empty_uploader()
        state.loader.load(project, work["id"])
