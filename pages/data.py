from dataclasses import replace

import streamlit as st

from lsq.app.data import editor, formula_controls, reading_controls
from lsq.app.session.session import session
from lsq.app.widgets import text
from lsq.base import InputError
from lsq.model.rows import select_rows
from lsq.present import markup
from lsq.present.files.csv_files import left_out_table

MOST_LISTED = 10_000

state = session()
st.header("Data", anchor=False)
with st.container():
    reading_controls.refused(state)
text.paragraph(markup.reading_summary(state.run.table))
with st.container():
    for column in state.run.table.columns:
        text.callout("warning", column.doubt)
    text.notes([*state.run.table.notes, *(note for column in state.run.table.columns for note in column.notes)])
with st.container():
    reading_controls.loaded(state)
formula_controls.show(state)

preview, details = st.columns([3, 2], gap="medium")
with preview:
    editor.show(state)
with details:
    st.subheader("Rows left out", anchor=False)
    try:
        rows = state.run.model.rows
    except InputError as error:
        text.callout("error", error)
        rows = select_rows(state.run.table, replace(state.project.spec, weights=None, where="", holdout=0.0))
    if not rows.left_out_count:
        text.paragraph("None: the model uses every row.")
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
            ["column", "read as", "unit"], [(c.name, c.kind, c.unit) for c in state.run.table.columns], numeric=False
        )
    )
