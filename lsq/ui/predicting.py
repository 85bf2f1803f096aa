"""The Predict page's questions, and their answers, which the exports include too."""

from dataclasses import replace

import streamlit as st

from lsq.data.table import Kind
from lsq.project import asked
from lsq.project.pages import MOST_PERIODS, Way
from lsq.project.record import Source
from lsq.stats.calibration import Calibration, calibrate
from lsq.stats.findings import Finding, autocorrelation
from lsq.stats.prediction import Predictions, predict, seen_levels
from lsq.ui import text, widgets
from lsq.ui.state import Session
from lsq.views import markup
from lsq.wording import quoted

_WAYS = {Way.TYPED: "Type values", Way.FILE: "Upload new rows", Way.AHEAD: "Forecast ahead"}


def ask_for_rows(state: Session) -> None:
    way = asked.chosen_way(state.project.asking, state.problem)
    widgets.segments("way", {own: _WAYS[own] for own in asked.ways(state.problem)}, way, label_visibility="collapsed")
    with st.container():
        if way is Way.AHEAD:
            widgets.whole_number("periods", 1, MOST_PERIODS, width=180)
        elif way is Way.FILE:
            _ask_for_file(state)
        else:
            with st.container(horizontal=True):
                for position in range(len(state.problem.basis.features)):
                    _ask_for_value(state, position)
            text.caption("For several values, put semicolons between them.")


def _ask_for_file(state: Session) -> None:
    source = state.project.new_rows
    key = f"new-rows-{state.work}-{state.id}-{source and source.digest}"

    def use(source: Source | None) -> None:
        state.act(lambda project: replace(project, new_rows=source))

    def uploaded() -> None:
        if file := st.session_state[key]:
            use(Source.file(file.name, file.getvalue()))

    st.file_uploader("A file whose columns have the features' names", key=key, on_change=uploaded)
    if source:
        with st.container(horizontal=True, vertical_alignment="center"):
            kept = source.data is not None
            text.say(f"New rows from {quoted(source.name)}." if kept else f"Upload {quoted(source.name)} again.")
            st.button("Remove", on_click=use, args=(None,))


def _ask_for_value(state: Session, position: int) -> None:
    problem = state.problem
    feature = problem.basis.features[position]
    column, current = feature.column, asked.typed_value(state.project.asking, problem, position)
    label, name = text.code_span(column.label), f"at-{position}"

    def use(value: str) -> None:
        state.change(at=state.project.asking.at | {column.name: value})

    if column.kind is Kind.TEXT:
        levels = widgets.as_is(list(seen_levels(problem, position).values()))
        widgets.select_box(label, f"level-{name}", current, use, levels, width=220)
    else:
        hint = f"such as {column.spelled(float(feature.decode(problem.inputs[position][:1])[0]))}"
        widgets.text_box(label, name, current, use, placeholder=hint, width=220)


def predictions(state: Session) -> Predictions | None:
    file = state.project.new_rows
    given = replace(state.project.asking, readings=""), file, state.problem
    rows = state.derive("new rows", (given, file and file.data is None), lambda: asked.new_rows(*given))
    return None if rows is None else predict(state.inference, rows)


def show(state: Session, found: Predictions) -> None:
    fit = state.fit
    if Way.AHEAD in asked.ways(state.problem):
        caveat = state.derive("caveat", fit, lambda: autocorrelation(fit))
        if isinstance(caveat, Finding):
            text.callout("warning", f"{caveat.what} {caveat.advice}")
    st.html(markup.prediction_table(found, state.inference.level))
    legend = "The confidence interval is for the line; the prediction interval is for one new measurement."
    understood = asked.how_understood(state.project.asking, state.problem)
    text.notes([*understood, *([] if fit.why_no_errors else [legend]), *found.notes])


def calibration(state: Session) -> tuple[list[float], Calibration] | None:
    if state.problem.basis.line_feature is None:
        return None
    readings = asked.readings(state.project.asking, state.problem)
    values = [reading.value for reading in readings]
    return (values, calibrate(state.inference, values)) if values else None
