import streamlit as st

from lsq.base import InputError
from lsq.export.report import report
from lsq.export.script import script, script_bundle
from lsq.export.tables import prediction_table, row_table, to_csv
from lsq.settings import in_app
from lsq.ui import controls, downloads, predicting, sharing, text
from lsq.ui.state import session

state = session()
controls.heading("Export", state)
fit, inference = state.fit, state.inference
try:
    predictions, calibration = predicting.predictions(state), predicting.calibration(state)
except InputError as error:
    predictions = calibration = None
    text.callout("warning", f"Predictions and calibration are left out. {in_app(error)}")

st.subheader("A report to hand in", anchor=False)
text.say("One HTML file that opens offline: the result, charts, findings, predictions, and how the data was read.")
downloads.button("Report", "report.html", lambda: report(inference, predictions, calibration), type="primary")

st.subheader("The project", anchor=False)
text.say("The data and every choice in one file, which opens here again.")
sharing.save_button(state, "export")

st.subheader("Tables for a spreadsheet", anchor=False)
with st.container(horizontal=True):
    downloads.button("Coefficients", "coefficients.csv", lambda: to_csv(inference.terms()))
    downloads.button("Results for each row", "rows.csv", lambda: to_csv(row_table(fit)))
    if predictions:
        found = predictions
        downloads.button("Predictions", "predictions.csv", lambda: to_csv(prediction_table(found, inference.level)))

st.subheader("A script that repeats the fit", anchor=False)
downloads.button("Script and cleaned data", "fit.zip", lambda: script_bundle(fit))
st.code(script(fit), "python")
