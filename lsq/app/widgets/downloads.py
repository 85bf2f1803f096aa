"""Downloads that hold what is on screen.

A click can also commit a text box. Streamlit's own button then gives the file from before that, or none. Here the
click asks for a run of the page, which makes the file and hands it to the browser.
"""

import mimetypes
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from lsq.app.session.session import session
from lsq.present.files.csv_files import to_csv

_PRESS = """<script>
(function press(tries) {{
  const button = document.querySelector(".st-key-{key} button:enabled");
  if (button) button.click();
  else if (tries) setTimeout(press, 50, tries - 1);
}})(400);
</script>"""


def button(label: str, name: str, make: Callable[[], bytes | str], place: str = "", **options: Any) -> None:
    """`place` tells two buttons with one label apart."""
    state, key = session(), re.sub(r"\W", "-", f"download {place} {label}")
    st.button(label, key, on_click=lambda: state.scratch.update(wanted=key), icon=":material/download:", **options)
    if state.scratch.get("wanted") == key:
        state.scratch["making"] = name, make


def table(label: str, stem: str, make: Callable[[], pd.DataFrame]) -> None:
    state = session()
    button(label, f"{stem}.csv", lambda: to_csv(make(), state.project.presentation.uses_semicolons(state.table)))


def deliver() -> None:
    """At the end of the page, outside any popover, whose content the browser may not have."""
    state = session()
    if making := state.scratch.pop("making", None):
        name, make = making
        try:
            data = make()
        except Exception:
            del state.scratch["wanted"]  # or every later run would try again
            raise
        state.scratch["delivered"] = state.scratch.get("delivered", 0) + 1
        key = f"delivery-{state.id}-{state.scratch['delivered']}"
        with st.container(key="delivery"):
            mime = mimetypes.guess_type(name)[0] or "application/octet-stream"
            st.download_button("File", data, name, mime, key=key, on_click="ignore")
            st.html(_PRESS.format(key=key), unsafe_allow_javascript=True)
    state.scratch.pop("wanted", None)
