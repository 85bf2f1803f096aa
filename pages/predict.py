import pandas as pd
import streamlit as st

from lsq.base import InputError
from lsq.export.tables import prediction_table
from lsq.ui import controls, downloads, predicting, text
from lsq.ui.state import session
from lsq.views.fitted import bands_chart

state = session()
controls.heading("Predict", state)
inference = state.inference
controls.missing_errors(state)

asking, picture = st.columns([1, 1], gap="medium")
with asking:
    controls.uncertainty(state)
    predicting.ask_for_rows(state)
    found = None
    # Above the table, so that it stays under the pointer when a click on it also adds rows.
    download, answer = st.container(), st.container()
    try:
        found = predicting.predictions(state)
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
            predicting.show(state, found)

    with st.container(key="calibration"):
        predicting.calibration(state)
with picture:
    text.chart(bands_chart(inference, found))
