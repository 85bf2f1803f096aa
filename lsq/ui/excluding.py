"""The residual charts, where points can be picked and excluded, and what that changed."""

import re
from dataclasses import replace

import streamlit as st

from lsq.base import InputError
from lsq.model.build import build_problem
from lsq.model.spec import check_lines
from lsq.stats.inference import Inference
from lsq.ui import text
from lsq.ui.state import Session
from lsq.views import markup
from lsq.views.diagnostics import residual_charts
from lsq.views.style import CONFIG
from lsq.wording import listing, plus_minus, quoted

_TOOLS = {"modeBarButtons": [["pan2d", "select2d", "zoom2d", "resetScale2d"]]}


def _exclude(state: Session, lines: set[int]) -> None:
    model = state.settings.model
    try:
        check_lines(state.table, frozenset(lines))
        build_problem(state.table, replace(model, excluded=model.excluded | lines))
    except InputError as error:
        state.complaint = f"Nothing was excluded. {error}"
    else:
        state.change("model", excluded=model.excluded | lines)


def charts(state: Session) -> None:
    picked: set[int] = set()
    figures = residual_charts(state.problem)
    for place, (name, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        event = place.plotly_chart(
            figure,
            key=f"{name}-{state.loads}-{hash(state.settings.model)}",
            on_select="rerun",
            config=CONFIG | _TOOLS,
            alt=figure.layout.title.text,
        )
        picked |= {int(figure.data[0].customdata[point["point_index"]]) for point in event.selection.points}

    def exclude_typed() -> None:
        typed, st.session_state["lines"] = st.session_state["lines"], ""
        if not re.search(r"[^\d\s,;]|\d{10}", typed):
            _exclude(state, set(map(int, re.findall(r"\d+", typed))))
        else:
            state.complaint = f"{quoted(typed)} is not a list of line numbers."

    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = (
            f"Exclude line{'s' * (len(picked) > 1)} {listing(sorted(picked))}"
            if picked
            else "Click a point to exclude it (Shift for more)"
        )
        st.button(label, on_click=_exclude, args=(state, picked), disabled=not picked, type="primary")
        st.text_input("Or exclude by line number", key="lines", on_change=exclude_typed, placeholder="7, 12", width=220)


def what_changed(state: Session) -> None:
    model = state.settings.model
    if not model.excluded:
        return
    everything = state.table, replace(model, excluded=frozenset())
    whole = state.derive("all rows", everything, lambda: build_problem(*everything))

    def summary(inference: Inference) -> dict[tuple[bool, str], object]:
        terms, overall = inference.terms(), inference.model()
        estimates = {(True, t.term): plus_minus(t.estimate, t.std_error) for t in terms.itertuples()}
        label = markup.r_squared_label(model.intercept)
        return {**estimates, (False, label): overall["r_squared"], (False, "residual SD"): overall["residual_sd"]}

    before, after = summary(replace(state.inference, problem=whole)), summary(state.inference)
    header = [
        "what changed",
        "with every row",
        f"without line{'s' * (len(model.excluded) > 1)} {listing(sorted(model.excluded))}",
    ]
    st.html(markup.table(header, [(key[1], value, after.get(key)) for key, value in before.items()]), width=640)
    with st.container(horizontal=True):
        for line in sorted(model.excluded)[:8]:
            st.button(
                f"Restore line {line}",
                on_click=state.change,
                args=("model",),
                kwargs={"excluded": model.excluded - {line}},
            )
    text.caption("Exclusions apply on every page and in every export.")
