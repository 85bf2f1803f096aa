from dataclasses import replace

import streamlit as st

from lsq.base import InputError
from lsq.export.tables import left_out_table
from lsq.model.rows import select_rows
from lsq.ui import editor, preparing, reading, text
from lsq.ui.state import session
from lsq.views import markup

MOST_LISTED = 10_000

state = session()
st.header("Data", anchor=False)
with st.container():
    reading.refused(state)
text.say(markup.reading_summary(state.table))
with st.container():
    for column in state.table.columns:
        text.callout("warning", column.doubt)
    text.notes([*state.table.notes, *(note for column in state.table.columns for note in column.notes)])
with st.container():
    reading.loaded(state)
preparing.show(state)

preview, details = st.columns([3, 2], gap="medium")
with preview:
    editor.show(state)
with details:
    st.subheader("Rows left out", anchor=False)
    try:
        rows = state.problem.rows
    except InputError as error:
        text.callout("error", error)
        rows = select_rows(state.table, replace(state.project.model, weights=None, where="", holdout=0.0))
    if not rows.left_out_count:
        text.say("None: the model uses every row.")
    else:
        shown = left_out_table(rows, MOST_LISTED)
        whole = "" if len(shown) == rows.left_out_count else f" The first {MOST_LISTED:,} are here; Export has all."
        text.caption(f"{rows.left_out_count:,} in all. Only the model's columns decide.{whole}")
        if len(shown) <= 200:
            st.html(markup.table(list(shown.columns), shown.to_numpy(), numeric=False))
        else:
            st.dataframe(shown, hide_index=True, alt="Rows left out")
    st.subheader("Columns", anchor=False)
    st.html(
        markup.table(
            ["column", "read as", "unit"], [(c.name, c.kind, c.unit) for c in state.table.columns], numeric=False
        )
    )
