import pandas as pd
import streamlit as st

from lsq.app.fit import method_controls
from lsq.app.predict import questions, unknowns_form
from lsq.app.session.session import session
from lsq.app.widgets import downloads, text
from lsq.base import InputError
from lsq.present.charts.fit_charts import bands_chart
from lsq.present.files.csv_files import prediction_table

state = session()
method_controls.heading("Predict", state)
inference = state.run.inference
method_controls.missing_errors(state)

asking, picture = st.columns([1, 1], gap="medium")
with asking:
    method_controls.uncertainty(state)
    questions.ask_for_rows(state)
    found = None
    # Above the table, so that it stays under the pointer when a click on it also adds rows.
    download, answer = st.container(), st.container()
    try:
        found = state.run.predictions
    except InputError as error:
        with answer:
            text.callout("error", error)

    def as_table() -> pd.DataFrame:
        if found is None:
            raise InputError("There are no predictions to download yet.")
        return prediction_table(found, inference.level)

    with download:
        downloads.table("Download predictions", "predictions", as_table)
    if found:
        with answer:
            questions.show(state, found)

    with st.container(key="calibration"):
        unknowns_form.show(state)
with picture:
    text.chart(bands_chart(inference, found))
