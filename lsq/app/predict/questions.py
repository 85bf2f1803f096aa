"""The Predict page's questions, and their answers, which the exports include too."""

from dataclasses import replace

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.data.table import Column
from lsq.present import markup
from lsq.project import asked
from lsq.project.page_settings import Way
from lsq.project.record import Source
from lsq.stats.findings import Finding, autocorrelation
from lsq.stats.new_inputs import asked_columns
from lsq.stats.prediction import Predictions
from lsq.wording import quoted

_WAYS = {Way.TYPED: "Type values", Way.FILE: "Upload new rows", Way.AHEAD: "Forecast ahead"}


def ask_for_rows(state: Session) -> None:
    way = asked.chosen_way(state.project.asking, state.run.model)
    inputs.segments("way", {own: _WAYS[own] for own in asked.ways(state.run.model)}, way, label_visibility="collapsed")
    with st.container():
        if way is Way.AHEAD:
            inputs.text("ahead", width=300, placeholder="2030-12-31")
            text.caption("A date, a span such as 3 years, or a number of rows.")
        elif way is Way.FILE:
            _ask_for_file(state)
        else:
            with st.container(horizontal=True):
                for position, column in enumerate(asked_columns(state.run.model)):
                    _ask_for_value(state, position, column)
            text.caption("For several values, put semicolons between them.")


def _ask_for_file(state: Session) -> None:
    source = state.project.new_rows
    key = f"new-rows-{state.work}-{state.id}-{source and source.digest}"

    def use(source: Source | None) -> None:
        state.act(lambda project: replace(project, new_rows=source))

    inputs.uploader("A file whose columns have the features' names", key, lambda *file: use(Source.file(*file)))
    if source:
        with st.container(horizontal=True, vertical_alignment="center"):
            kept = not source.is_missing
            text.paragraph(f"New rows from {quoted(source.name)}." if kept else f"Upload {quoted(source.name)} again.")
            st.button("Remove", on_click=use, args=(None,))


def _ask_for_value(state: Session, position: int, column: Column) -> None:
    model = state.run.model
    current = asked.typed_value(state.project.asking, model, column)
    label, name = text.code_span(column.label), f"at-{position}"

    def use(value: str) -> None:
        state.change(at=state.project.asking.at | {column.name: value})

    if levels := asked.choices(model, column):
        inputs.select_box(label, f"level-{name}", current, use, inputs.as_is(levels), width=220)
    else:
        hint = f"such as {column.spelled(float(column.values[model.rows.kept][0]))}"
        inputs.text_box(label, name, current, use, placeholder=hint, width=220)


def show(state: Session, found: Predictions) -> None:
    fit = state.run.fit
    if Way.AHEAD in asked.ways(state.run.model):
        caveat = state.cached("caveat", fit, lambda: autocorrelation(fit))
        if isinstance(caveat, Finding):
            text.callout("warning", f"{caveat.what} {caveat.advice}")
    st.html(markup.prediction_table(found, state.run.inference.level))
    legend = "The confidence interval is for the fit; the prediction interval is for one new measurement."
    text.notes([*([] if fit.why_no_errors else [legend]), *found.notes])
