"""What surrounds every page: styles, progress, errors and the link in the address bar."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from lsq import progress
from lsq.base import InputError
from lsq.ui import text
from lsq.ui.state import session
from lsq.views import markup

_STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8") + markup.STYLE
_QUIET_SECONDS, _UPDATE_SECONDS = 0.5, 0.15


@contextmanager
def page_frame() -> Iterator[None]:
    st.html(f"<style>{_STYLE}</style>")
    bar = st.container(key="progress").empty()
    state = session()
    with st.container(key="notices"):
        for notice in filter(None, [*state.link_notes, state.complaint]):
            text.callout("warning", notice)
    state.complaint = ""
    due = time.monotonic() + _QUIET_SECONDS

    def show_progress(task: str, fraction: float) -> None:
        # Streamlit abandons a run only inside one of its own calls, so this is also what interrupts.
        nonlocal due
        if time.monotonic() > due or task.endswith("…"):
            bar.progress(fraction, task)
            due = time.monotonic() + _UPDATE_SECONDS

    with progress.listening(show_progress):
        try:
            yield
        except InputError as error:
            text.callout("error", str(error))
    bar.empty()
    if (link := state.link()) != st.query_params.to_dict():
        st.query_params.from_dict(link)


def show_failure(_: Exception) -> bool:
    """Streamlit has already logged the traceback."""
    text.callout("error", "lsq hit a fault of its own here. Your data is still loaded; the terminal has the details.")
    return True
