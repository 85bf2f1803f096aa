"""The Predict page's questions, and their answers, which the exports include too."""

from dataclasses import replace

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import downloads, inputs, text
from lsq.base import InputError
from lsq.data.table import Column
from lsq.present import markup
from lsq.present.files.csv_files import calibration_table
from lsq.project import asked
from lsq.project.page_settings import Way
from lsq.project.record import Source
from lsq.stats.calibration import why_not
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
    understood = asked.how_understood(state.project.asking, state.run.model)
    text.notes([*understood, *([] if fit.why_no_errors else [legend]), *found.notes])


def calibration(state: Session) -> None:
    st.subheader("Calibrate: from readings back to x", anchor=False)
    if why := why_not(state.run.model):
        text.caption(why)
        return
    typed, target = state.project.asking.readings, text.code_span(state.run.model.target.column.label)
    binding = inputs.binding("readings", typed, lambda typed: state.change(readings=typed))
    hint = "A: 0.52; 0.54; 0.51\nB: 0.87".replace(".", state.run.table.reading.decimal)
    st.text_area(f"Readings of {target}: one sample on each line, or paste cells", typed, placeholder=hint, **binding)
    buttons, answer = st.container(horizontal=True), st.container()
    buttons.button("Calibrate")  # leaving the box is what sends its text
    with answer:
        try:
            found = state.run.calibrations
        except InputError as error:
            text.callout("error", error)
            return
        if found:
            st.html(markup.calibration_table(state.run.inference, found))
            text.notes(state.run.unknowns[1][-3:])
            with buttons:
                downloads.table(
                    "Download calibration", "calibration", lambda: calibration_table(state.run.inference, found)
                )
