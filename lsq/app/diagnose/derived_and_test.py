"""On Diagnose: derived values, and the error on rows that the fit has not seen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.base import InputError
from lsq.data.table import Table
from lsq.messages import listing
from lsq.present.charts.diagnostic_charts import error_chart
from lsq.stats import test_error
from lsq.stats.derived_values import derived_values, groups_or_whole, places_by_name
from lsq.wording import number


def derived(state: Session) -> None:
    def add(typed: str) -> None:
        if typed:
            derived_values(
                replace(
                    state.run.inference,
                    asked=replace(state.run.inference.asked, derive=(*state.run.inference.asked.derive, typed)),
                )
            )
            state.change(derive=(*state.project.uncertainty.derive, typed))

    def remove(formula: str) -> None:
        state.change(derive=[own for own in state.project.uncertainty.derive if own != formula])

    model, formulas = state.run.model, state.project.uncertainty.derive
    names = list(places_by_name(model, groups_or_whole(model)[0]))
    with st.expander("Derive a value, with its error", expanded=bool(formulas)):
        inputs.formula_box(
            "Formula for the value",
            "derive",
            "",
            add,
            placeholder=f"g = 4*pi^2/{'slope' if 'slope' in names else names[-1]}",
        )
        text.caption(f"It can use {listing(names, 8)}. The error is propagated to first order, with the correlations.")
        for place, formula in enumerate(formulas):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.paragraph(
                    formula
                    if formula in state.run.inference.asked.derive
                    else f"{formula} (left out: it does not suit this model)"
                )
                st.button("Remove", f"remove derived {place}", on_click=remove, args=(formula,))


def _test_rows(state: Session) -> Table | None:
    """New rows that hold the target, or else the held-out ones."""
    model = state.run.model
    with suppress(InputError):
        if (found := state.run.predictions) and found.test_mse is not None:
            return state.run.new_rows
    held = model.rows.held
    return model.once("held table", lambda: model.rows.table.taking(held)) if len(held) else None


def errors(state: Session) -> None:
    model, spec, test = state.run.model, state.run.model.spec, _test_rows(state)
    charts: dict[str, tuple[Callable[[], pd.DataFrame], float]] = {}
    if model.is_linear and (test or spec.degree > 1):
        charts["degree"] = (lambda: test_error.errors_by_degree(model, test)), spec.degree
    if model.is_linear and (test or spec.ridge):
        charts["ridge strength"] = (lambda: test_error.errors_by_ridge(model, test)), spec.ridge
    if test:
        charts["number of rows"] = (lambda: test_error.errors_by_rows(model, test)), 0
    if not charts:
        return
    st.subheader("Does it predict new rows?", anchor=False)
    name = "test" if test else "leave-one-out"
    how = "is on rows that the fit has not seen" if test else "predicts each row from the others"
    text.caption(f"For least squares. The {name} error {how}, so it rises once a model follows noise.")
    for place, (against, (compute, chosen)) in zip(st.columns(len(charts)), charts.items(), strict=True):
        found = state.cached(against, (model, test), compute)
        with place:
            text.chart(error_chart(found, against, chosen, name, logarithmic=against != "degree"))
            if found["test"].notna().any() and against != "number of rows":
                best = found["value"][found["test"].idxmin()]
                text.caption(f"Of those tried, it is lowest at a {against} of {number(best, 3)}.")
