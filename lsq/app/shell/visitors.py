"""Who is on the server. Streamlit drops a departed visitor's session only when the next one comes, so we close it."""

import asyncio
import gc
import secrets
import time
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from lsq.app.session.session import Session
from lsq.data.reader import release_memory

_SWEEP_SECONDS = 1


@dataclass
class _Visitor:
    state: Session
    last_seen: float


_visitors: dict[str, _Visitor] = {}


def note_visit(state: Session) -> None:
    if context := get_script_run_ctx():
        _visitors[context.session_id] = _Visitor(state, time.monotonic())


def has_served() -> bool:
    return any(visitor.state.notices_seen for visitor in list(_visitors.values()))


def holder_of(ticket: str) -> Session | None:
    states = (visitor.state for visitor in list(_visitors.values()))
    return next((state for state in states if secrets.compare_digest(state.ticket.encode(), ticket.encode())), None)


async def free_departed_visitors() -> None:
    # Just before Streamlit would give up on them, after which it no longer lets them be closed.
    patience = st.get_option("server.disconnectedSessionTTL") - 3 * _SWEEP_SECONDS
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        departed = []
        for key, visitor in list(_visitors.items()):
            if Runtime.instance().is_active_session(key):
                visitor.last_seen = time.monotonic()
            elif time.monotonic() - visitor.last_seen > patience:
                departed.append(key)
        for key in departed:
            Runtime.instance().close_session(key)
            _visitors.pop(key).state.close()
        if departed:
            gc.collect()
            release_memory()
