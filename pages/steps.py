import streamlit as st

from lsq.model.linear import as_linear
from lsq.project.pages import Tab
from lsq.ui import controls, text, widgets
from lsq.ui.state import session
from lsq.ui.steps.descent import descent_working
from lsq.ui.steps.homework import check_my_numbers
from lsq.ui.steps.marquardt import marquardt_working
from lsq.ui.steps.ols import least_squares_working
from lsq.views.fitted import squares_chart

state = session()
controls.heading("Steps", state)
titles = {
    Tab.OLS: "OLS" if state.problem.is_linear else "Levenberg-Marquardt",
    Tab.DESCENT: "Gradient descent",
    Tab.CHECK: "Check my numbers",
}
tabs = {title: tab for tab, title in titles.items()}
current = state.project.study.tab or (Tab.DESCENT if state.fit.plan else Tab.OLS)
binding = widgets.binding("tab", titles[current], lambda title: state.change(tab=tabs[title]))
places = dict(zip(titles, st.tabs(list(tabs), default=titles[current], **binding), strict=True))
with places[current]:
    if current is Tab.OLS:
        working, picture = st.columns([3, 2], gap="medium")
        with working:
            if state.problem.is_linear:
                least_squares_working(as_linear(state.problem))
            else:
                marquardt_working(state)
        with picture:
            text.chart(squares_chart(state.problem))
    elif current is Tab.DESCENT:
        descent_working(state)
    else:
        check_my_numbers(state)
