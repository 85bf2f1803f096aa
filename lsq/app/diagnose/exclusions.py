"""The residual charts, where points can be picked and excluded, and what that changed."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import inputs, text
from lsq.base import InputError
from lsq.messages import in_app, listing
from lsq.model.build import build_model
from lsq.model.spec import read_lines, rows_among
from lsq.present import markup
from lsq.present.charts.diagnostic_charts import residual_charts
from lsq.present.charts.style import CONFIG
from lsq.solve.fit import Fit
from lsq.stats.inference import Inference
from lsq.wording import plus_minus

_TOOLS = {"modeBarButtons": [["pan2d", "select2d", "zoom2d", "resetScale2d"]]}


def _lines(lines: Collection[int]) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {listing(sorted(lines))}"


def _exclude(state: Session, given: Iterable[object]) -> None:
    try:
        lines = rows_among(state.run.table, frozenset(line for part in given for line in read_lines(part)))
        state.change_if_it_fits(excluded=state.project.spec.excluded | lines)
    except InputError as error:
        state.notices.add(f"Nothing was excluded. {in_app(error)}")


def _restore(state: Session, line: int) -> None:
    state.change(excluded=state.project.spec.excluded - {line})


def charts(state: Session) -> None:
    picked: set[int] = set()
    figures = residual_charts(state.run.fit)
    for place, (name, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        event = place.plotly_chart(
            figure,
            key=f"{name}-{state.id}-{hash((state.run.table, state.project.spec, state.project.solver))}",
            on_select="rerun",
            config=CONFIG | _TOOLS,
            alt=figure.layout.title.text,
        )
        picked |= {int(figure.data[0].customdata[point["point_index"]]) for point in event.selection.points}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Exclude {_lines(picked)}" if picked else "Click a point to exclude it (Shift for more)"
        st.button(label, on_click=_exclude, args=(state, picked), disabled=not picked, type="primary")
        inputs.text_box(
            "Or exclude by line number",
            "lines",
            "",
            lambda typed: _exclude(state, [typed]),
            placeholder="7, 12, 70-151",
            width=220,
        )


def what_changed(state: Session) -> None:
    spec = state.project.spec
    if not spec.excluded:
        return
    table, solver, everything = state.run.table, state.project.solver, replace(spec, excluded=frozenset())

    def with_every_row() -> Fit | None:
        with suppress(InputError):  # an excluded row may be one that no fit can take
            return solver.solve(build_model(table, everything))
        return None

    whole = state.cached("all rows", (table, everything, solver), with_every_row)

    def summary(inference: Inference) -> dict[tuple[bool, str], object]:
        terms, overall = inference.terms(), inference.overall()
        estimates = {(True, t.term): plus_minus(t.estimate, t.std_error) for t in terms.itertuples()}
        label = markup.r_squared_label(spec.intercept)
        return {**estimates, (False, label): overall["r_squared"], (False, "residual SD"): overall["residual_sd"]}

    before, after = summary(replace(state.run.inference, fit=whole)) if whole else {}, summary(state.run.inference)
    header = [
        "what changed",
        "with every row",
        f"without {_lines(spec.excluded)}",
    ]
    st.html(markup.table(header, [(key[1], before.get(key), after.get(key)) for key in before | after]), width=640)
    with st.container(horizontal=True):
        for line in sorted(spec.excluded)[:8]:
            st.button(f"Restore line {line}", on_click=_restore, args=(state, line))
    text.caption("Exclusions apply on every page and in every export.")
