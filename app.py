"""Navigation and the shared sidebar."""

import streamlit as st

from lsq.app.session.session import session
from lsq.app.shell import server
from lsq.app.shell.frame import page_frame, show_failure
from lsq.app.sidebar import sidebar

PAGES = ("Fit", "Data", "Steps", "Compare", "Diagnose", "Predict", "Export")


def main() -> None:
    st.set_page_config(page_title="lsq", page_icon=server.ICON, layout="wide", initial_sidebar_state="auto")
    st.logo(server.LOGO, icon_image=server.ICON, size="large")
    pages = [st.Page(f"pages/{name.lower()}.py", title=name, default=name == PAGES[0]) for name in PAGES]
    page = st.navigation(pages, position="top")
    state = session()
    with page_frame(state, page.title) as begin:
        if sidebar.show(state):
            begin()
            page.run()


# Given a function, Streamlit ignores pages/ and runs this file even for a deep link on a cold server.
app = st.App(main, routes=server.routes(), lifespan=server.lifespan, on_script_error=show_failure)

if __name__ == "__main__":
    main()
