"""The Compare page's methods side by side, and its chart of the rates."""

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import text
from lsq.app.widgets.components import mount
from lsq.present import markup
from lsq.present.charts.comparison_charts import fits_chart, rates_chart
from lsq.teach.comparison import side_by_side, why_they_differ
from lsq.teach.race import steps_by_rate
from lsq.wording import number


def methods(state: Session) -> None:
    model, descent = state.run.model, state.project.descent
    st.subheader("Three methods", anchor=False)
    entries = state.cached("side by side", (model, descent), lambda: side_by_side(model, descent))
    first = entries[0].fit
    rows = [
        *zip(first.terms, *(entry.fit.coefficients for entry in entries), strict=True),
        ("mean squared error", *(entry.fit.mse for entry in entries)),
        ("time", *(f"{number(1000 * entry.seconds, 2)} ms" for entry in entries)),
        ("digits shared with the first", None, *(int(entry.digits) for entry in entries[1:])),
    ]
    with st.container(horizontal=True, gap="medium"):
        with st.container(key="wide-half"):
            st.html(markup.table(["", *(entry.fit.solver.label for entry in entries)], rows, 9))
            text.callout("note", why_they_differ(entries))
        with st.container(key="other-half"):
            mount("chart", state, fits_chart([entry.fit for entry in entries]), place="fits")


def rates(state: Session) -> None:
    model, descent = state.run.model, state.project.descent
    if model.is_linear:
        st.subheader("The steps that each rate needs", anchor=False)
        text.caption(f"For plain batch descent on {'scaled' if descent.scale else 'raw'} features, with squared loss.")
        chart = state.cached("rates", (model, descent), lambda: rates_chart(*steps_by_rate(model, descent)))
        mount("chart", state, chart, place="rates")
