"""Widgets that show a value held in the Session, so that it survives a page switch and can be set by code."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lsq.ui.state import session

Widget = Callable[..., Any]


def bound(widget: Widget, label: str, key: str, current: Any, store: Callable[[Any], object], **options: Any) -> Any:
    key = f"{key}-{session().loads}"
    if key not in st.session_state or st.session_state[key] != current:
        st.session_state[key] = current
    return widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)


def setting(widget: Widget, label: str, part: str, field: str, **options: Any) -> Any:
    """A widget for one field of the settings."""
    state = session()
    value = getattr(getattr(state.settings, part), field)
    several = isinstance(value, tuple)

    def store(new: Any) -> None:
        state.change(part, **{field: tuple(new) if several else new})

    return bound(widget, label, field, list(value) if several else value, store, **options)


def remembered(widget: Widget, label: str, key: str, default: Any, **options: Any) -> Any:
    """A widget whose value lasts as long as the table does."""
    state = session()
    return bound(
        widget, label, key, state.typed.get(key, default), lambda new: state.typed.update({key: new}), **options
    )
