import streamlit as st

from lsq.ui import choosing, comparing, controls, racing, widgets
from lsq.ui.state import session

state = session()
controls.heading("Compare", state)
which_curve = state.project.view.which_curve
binding = widgets.binding("which_curve", which_curve, lambda chosen: state.change(which_curve=chosen))
titles = {False: "Runs and methods", True: "Which curve?"}
st.segmented_control(
    "Compare",
    list(titles),
    default=which_curve,
    required=True,
    format_func=titles.__getitem__,
    label_visibility="collapsed",
    **binding,
)
if which_curve:
    choosing.show(state)
else:
    st.subheader("A race", anchor=False)
    racing.show(state)
    comparing.methods(state)
    comparing.rates(state)
