"""The project as a file, and an example as a link."""

from typing import Any
from urllib.parse import urlencode, urlsplit

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import downloads, text
from lsq.project.saved import file_name, to_file


def show(state: Session) -> None:
    with st.popover("Save or share", width="stretch", key="share"), st.container(width=380):
        with st.container():
            _link(state)
        save_button(state, "share", type="primary")
        text.caption("One file with the data and every choice. Upload it to carry on, here or on another computer.")


def save_button(state: Session, place: str, **options: Any) -> None:
    downloads.button("Save project", file_name(state.project), lambda: to_file(state.project), place, **options)


def _link(state: Session) -> None:
    link, address = state.link(), urlsplit(st.context.url or "")
    if not link:
        text.paragraph("A link holds no data, so it cannot carry this work. Send the project file instead.")
        return
    text.paragraph("This link opens the same view.")
    st.code(address._replace(query=urlencode(link)).geturl(), None, wrap_lines=True)
    if address.hostname in ("localhost", "127.0.0.1"):
        text.caption("The address is that of your own computer, so others need lsq running on theirs.")
    if state.project.new_rows:
        text.caption("The file of new rows on Predict is not in it.")
