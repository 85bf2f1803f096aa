"""Which curve? The candidates, each with a picture and a button."""

import streamlit as st

from lsq.app.session.session import Session
from lsq.app.widgets import text
from lsq.messages import listing
from lsq.present.charts.thumbnail import thumbnail
from lsq.teach.curve_ranking import MOST_ROWS, Candidate, common_ground, rank_models
from lsq.wording import count, number


def show(state: Session) -> None:
    model = state.run.model
    found, failed = state.run.cache.latest(
        "ranking", (state.run.table, common_ground(model.spec)), lambda: rank_models(model), outlives_model=True
    )
    if not found:
        text.callout("note", "There are too few rows to compare curves on.")
        return
    sample = f" They are compared on a sample of {MOST_ROWS:,} rows." if len(model.y) > MOST_ROWS else ""
    text.caption(
        "Best first, by AICc, which weighs the misses against the number of parameters. "
        f"A curve within about 2 of the best does as well; choose the one that your theory suggests.{sample}"
    )
    with st.container(horizontal=True):
        for place, candidate in enumerate(found):
            with st.container(border=True, width=232, gap="xsmall"):
                _card(state, candidate, candidate.aicc - found[0].aicc, is_best=not place)
    if failed:
        text.caption(f"With no minimum on this data: {listing(failed, 20)}.")


def _card(state: Session, candidate: Candidate, behind: float, is_best: bool) -> None:
    fit = candidate.fit
    st.markdown(f"**{candidate.title}**")
    st.image(thumbnail(fit), alt=f"{candidate.title}, over the data")
    score = "best AICc" if is_best else f"AICc +{number(behind, 3)}"
    text.caption(f"{score}; {count(fit.model.size, 'parameter')}; R² {number(fit.r_squared, 4)}")
    is_current = all(state.project.get(name) == value for name, value in candidate.changes.items())
    st.button(
        "In use" if is_current else "Use this",
        f"use {candidate.title}",
        disabled=is_current,
        type="primary" if is_best else "secondary",
        on_click=lambda: state.change(**candidate.changes),
    )
