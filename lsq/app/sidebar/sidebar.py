"""The data and the model: the same on every page."""

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.shell import kept_work
from lsq.app.sidebar import model_controls, sharing
from lsq.app.widgets import inputs, text
from lsq.data.examples import EXAMPLES
from lsq.data.table import ReadOptions
from lsq.project.record import Project, Source
from lsq.wording import count, quoted


def show(state: Session) -> bool:
    """False while there is no data to show a page for."""
    with st.sidebar:
        data, spec, work = st.container(), st.container(), st.container()
    ready = not kept_work.is_expected(state)
    if ready:
        with data:
            _data(state)
    if ready and not state.loader.awaited:
        with spec:
            model_controls.show(state)
    with work:
        with st.container():
            if ready and not state.loader.awaited:
                sharing.show(state)
        kept_work.show(state)
    if not ready:
        text.caption("Looking for your work in this browser…")
    elif state.loader.awaited:
        text.callout(
            "warning",
            "Your choices were kept, but not the file itself. Upload it in the sidebar, and they all come back.",
            f"{quoted(state.loader.awaited.project.source.name)} is needed again.",
        )
    return ready and not state.loader.awaited


def _data(state: Session) -> None:
    def pasted() -> None:
        source = Source.file("Pasted text", st.session_state["pasted"].encode(errors="replace"))
        state.loader.load_new(Project(source, reading=ReadOptions(encoding="utf-8")))
        state.loader.empty_uploader()

    inputs.uploader(
        "Your file (CSV, Excel or project)",
        f"upload-{state.id}-{state.loader.uploads}",
        state.loader.load_file,
        state.loader.clear_refusal,
    )
    state.loader.finish()
    with st.container():
        if state.loader.refusal:
            text.callout("error", state.loader.refusal.message)
            st.button("Dismiss", on_click=state.loader.empty_uploader)
    with st.popover("Paste cells or text", width="stretch"), st.form("paste", border=False):
        st.text_area("Rows to paste", key="pasted", height=180, placeholder="x, y\n1, 3\n2, 5")
        st.form_submit_button("Use these rows", on_click=pasted, type="primary")

    example = None if state.project.edits or state.loader.awaited else state.project.source.example
    titles: dict[str | None, str] = {key: own.title for key, own in EXAMPLES.items()}
    inputs.select_box("Or an example", "example", example, state.load_example, titles, placeholder="Choose an example")
    if not state.loader.awaited:
        text.caption(
            EXAMPLES[example].shows if example else f"{state.run.table.name}: {count(len(state.run.table), 'row')}"
        )
