import streamlit as st

from lsq.teach.comparison import side_by_side, why_they_differ
from lsq.teach.race import steps_by_rate
from lsq.ui import controls, racing, text
from lsq.ui.state import session
from lsq.views import markup
from lsq.views.fitted import lines_chart
from lsq.views.race import cliff_chart
from lsq.wording import number

state = session()
controls.heading("Compare", state)
problem, descent = state.problem, state.project.descent

st.subheader("Three methods", anchor=False)
entries = state.derive("side by side", (problem, descent), lambda: side_by_side(problem, descent))
numbers, picture = st.columns(2, gap="medium")
with numbers:
    rows = [
        *zip(entries[0].fit.terms, *(entry.fit.coefficients for entry in entries), strict=True),
        ("MSE", *(entry.fit.mse for entry in entries)),
        ("time", *(f"{number(1000 * entry.seconds, 2)} ms" for entry in entries)),
        ("digits shared with OLS", None, *(int(entry.digits) for entry in entries[1:])),
    ]
    st.html(markup.table(["", *(entry.fit.solver.label for entry in entries)], rows, 10))
    text.callout("note", why_they_differ(entries))
with picture:
    text.chart(lines_chart([entry.fit for entry in entries], "The three fits"))

st.subheader("A race", anchor=False)
racing.show(state)

st.subheader("The cost of each rate", anchor=False)
text.caption(f"For plain batch descent on {'scaled' if descent.scale else 'raw'} features, with squared loss.")
text.chart(cliff_chart(*steps_by_rate(problem, descent)))
