import streamlit as st

from lsq.analysis.working import iterations, last_whole_step, work_step
from lsq.charts.fitted import squares_chart
from lsq.export.tables import to_csv
from lsq.solvers.descent import Descent
from lsq.solvers.methods import Method
from lsq.ui import controls, formulas, homework, text
from lsq.ui.state import Session, session
from lsq.ui.widgets import bound


def descent_steps(state: Session) -> None:
    descent, problem = state.settings.descent, state.problem
    fit = state.solved(Method.GD)
    assert fit.trace is not None and isinstance(fit.solver, Descent) and fit.solver.rate
    plan, trace, last = descent.plan(problem), fit.trace, last_whole_step(fit.trace)
    text.caption(f"With the settings of the Fit page. {fit.verdict}")
    working, record = st.columns([3, 2], gap="medium")
    with working:
        if last:
            chosen = bound(
                st.number_input,
                f"Step (1 to {last:,})",
                "step",
                min(state.typed.get("step", 1), last),
                lambda step: state.typed.update(step=step),
                min_value=1,
                max_value=last,
                width=180,
            )
            formulas.descent_symbols(plan)
            formulas.step_working(plan, work_step(plan, fit.solver.rate, trace, chosen))
    with record:
        table = iterations(plan.objective.space, trace)
        st.subheader("The iterations", anchor=False)
        columns = {name: st.column_config.NumberColumn(format="%.7g") for name in table.columns[:50]}
        st.dataframe(table.iloc[:, :50], height=420, column_config=columns, alt="The iterations")
        if last < trace.steps[-1]:
            text.caption(f"Every step to {last:,}, then ever fewer, and the last.")
        st.download_button(
            "Download at full precision",
            lambda: to_csv(table.reset_index()),
            "iterations.csv",
            "text/csv",
            on_click="ignore",
        )


state = session()
st.header("Steps", anchor=False)
controls.fit_heading(state)
names = ["OLS", "Gradient descent", "Check my numbers"]
descending = isinstance(state.fit.solver, Descent)
ols, descent, check = st.tabs(names, default=names[descending])
with ols:
    working, picture = st.columns([3, 2], gap="medium")
    with working:
        formulas.least_squares_working(state.problem)
    with picture:
        text.chart(squares_chart(state.problem))
with descent:
    descent_steps(state)
with check:
    homework.check_my_numbers(state)
