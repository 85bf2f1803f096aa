from collections.abc import Callable

import streamlit as st

from lsq.base import InputError
from lsq.export.report import report
from lsq.export.script import script, script_bundle
from lsq.export.tables import coefficient_table, prediction_table, row_table, to_csv
from lsq.ui import controls, predicting, text
from lsq.ui.state import session


def download(label: str, name: str, make: Callable[[], bytes | str], primary: bool = False) -> None:
    """The file is made only when it is asked for."""
    mime = {"html": "text/html", "csv": "text/csv", "zip": "application/zip"}[name.rpartition(".")[2]]
    st.download_button(
        label,
        make,
        name,
        mime,
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


state = session()
controls.heading("Export", state)
fit, inference = state.fit, state.inference
try:
    predictions, calibration = predicting.predictions(state), predicting.calibration(state)
except InputError as error:
    predictions = calibration = None
    text.callout("warning", f"Predictions and calibration are left out. {error}")

st.subheader("A report to hand in", anchor=False)
text.say("One HTML file that opens offline: the result, charts, findings, predictions, and how the data was read.")
download("Report", "report.html", lambda: report(fit, inference, predictions, calibration), primary=True)

st.subheader("Tables for a spreadsheet", anchor=False)
with st.container(horizontal=True):
    download("Coefficients", "coefficients.csv", lambda: to_csv(coefficient_table(fit, inference)))
    download("Results for each row", "rows.csv", lambda: to_csv(row_table(fit)))
    if predictions:
        found = predictions
        download("Predictions", "predictions.csv", lambda: to_csv(prediction_table(found, inference.level)))

st.subheader("A script that repeats the fit", anchor=False)
download("Script and cleaned data", "fit.zip", lambda: script_bundle(fit))
st.code(script(fit), "python")
