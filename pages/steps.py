import streamlit as st

from lsq.solvers.descent import Descent
from lsq.ui import controls, text
from lsq.ui.state import session
from lsq.ui.steps.descent import descent_working
from lsq.ui.steps.homework import check_my_numbers
from lsq.ui.steps.ols import least_squares_working
from lsq.views.fitted import squares_chart

state = session()
controls.heading("Steps", state)
names = ["OLS", "Gradient descent", "Check my numbers"]
descending = isinstance(state.fit.solver, Descent)
ols, descent, check = st.tabs(names, default=names[descending])
with ols:
    working, picture = st.columns([3, 2], gap="medium")
    with working:
        least_squares_working(state.problem)
    with picture:
        text.chart(squares_chart(state.problem))
with descent:
    descent_working(state)
with check:
    check_my_numbers(state)
