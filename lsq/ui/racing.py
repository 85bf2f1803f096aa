"""The Compare page's race."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from lsq.solvers.descent import Descent
from lsq.solvers.optimizers import OptimizerName
from lsq.teach.comparison import MOST_RACE_STEPS, MOST_RUNNERS, Lineup, line_up, race
from lsq.ui import text
from lsq.ui.links import MOST_PASSES
from lsq.ui.state import Session
from lsq.ui.widgets import setting
from lsq.views import markup
from lsq.views.race import race_losses, race_map

_LINEUPS = {
    Lineup.RATES: "Four rates",
    Lineup.SCALING: "Raw or scaled",
    Lineup.BATCHES: "Batch sizes",
    Lineup.OPTIMIZERS: "Optimizers",
}


def show(state: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setting(
            st.segmented_control,
            "Line-up",
            "view",
            "lineup",
            options=list(Lineup),
            format_func=_LINEUPS.get,
            required=True,
        )
        setting(
            st.number_input,
            "Passes through the data",
            "view",
            "passes",
            min_value=1,
            max_value=MOST_PASSES,
            step=10,
            width=180,
        )
    problem, view = state.problem, state.settings.view
    charts = st.container()
    runs = _edited(state, line_up(problem, state.settings.descent, view.lineup))
    if not runs:
        return
    runners = state.derive(
        "race", (problem, tuple(runs.items()), view.passes), lambda: race(problem, runs, view.passes)
    )
    maps = sorted({run.scale for run in runs.values()})
    with charts:
        *places, beside = st.columns(len(maps) + 1)
        for place, scaled in zip(places, maps, strict=True):
            with place:
                text.chart(race_map(problem, runners, scaled, view.axes))
        with beside:
            text.chart(race_losses(problem, runners, view.passes))
        rows = [
            (r.name, r.fit.solver.rate, r.fit.mse, str(r.fit.verdict))
            for r in runners
            if isinstance(r.fit.solver, Descent)
        ]
        st.html(markup.table(["run", "rate", "MSE", "how it ended"], rows, numeric=False))
        cut = any(runner.settings.steps == MOST_RACE_STEPS for runner in runners)
        text.caption("The race is on squared loss." + f" A run stops after {MOST_RACE_STEPS:,} steps." * cut)


def _edited(state: Session, runs: dict[str, Descent]) -> dict[str, Descent]:
    """The line-up as the user has changed it. Edits are kept until the line-up itself changes."""
    slot = f"runs-{hash(tuple(runs.items()))}"
    key = f"{slot}-{state.loads}"
    if key not in st.session_state:
        state.typed["race opened"] = state.typed.get(slot, runs)
    frame = pd.DataFrame(
        [
            (name, run.rate, run.optimizer.value, run.batch_size, run.scale)
            for name, run in state.typed["race opened"].items()
        ],
        columns=["name", "rate", "optimizer", "batch", "scaled"],
    ).astype({"rate": float, "batch": "Int64", "scaled": bool})
    base, columns = next(iter(runs.values())), st.column_config
    config = {
        "rate": columns.NumberColumn("rate (empty: automatic)", min_value=1e-300, format="%.4g"),
        "optimizer": columns.SelectboxColumn(
            options=[name.value for name in OptimizerName], default="plain", required=True
        ),
        "batch": columns.NumberColumn("rows in each step (empty: all)", min_value=1, step=1),
        "scaled": columns.CheckboxColumn(default=base.scale),
    }
    with st.expander(f"Change the runs (up to {MOST_RUNNERS})"):
        frame = st.data_editor(
            frame, key=key, num_rows="dynamic", column_config=config, hide_index=True, placeholder="", alt="The runs"
        )
        if len(frame) > MOST_RUNNERS:
            text.callout("note", f"Only the first {MOST_RUNNERS} runs race.")
    edited: dict[str, Descent] = {}
    for place, row in enumerate(frame[:MOST_RUNNERS].astype(object).where(frame.notna(), None).to_numpy(), 1):
        name, rate, optimizer, batch, scaled = row
        edited[name if name and name not in edited else f"run {place}"] = replace(
            base, rate=rate, optimizer=OptimizerName(optimizer or "plain"), batch_size=batch, scale=bool(scaled)
        )
    state.typed[slot] = edited
    return edited
