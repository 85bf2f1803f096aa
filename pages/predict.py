import streamlit as st

from lsq.base import InputError
from lsq.export.tables import prediction_table, to_csv
from lsq.project.asked import readings
from lsq.ui import controls, downloads, predicting, text, widgets
from lsq.ui.state import session
from lsq.views import markup
from lsq.views.fitted import bands_chart

state = session()
controls.heading("Predict", state)
problem, inference = state.problem, state.inference
controls.missing_errors(state)

asking, picture = st.columns([3, 2], gap="medium")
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

    def as_csv() -> bytes:
        if found is None:
            raise InputError("There are no predictions to download yet.")
        return to_csv(prediction_table(found, inference.level))

    with download:
        downloads.button("Download predictions", "predictions.csv", as_csv)
    if found:
        with answer:
            predicting.show(state, found)

    with st.container(key="calibration"):
        if problem.basis.line_feature:
            st.subheader("Calibrate: from a reading back to x", anchor=False)
            label = f"Readings of {text.code_span(problem.basis.target.column.label)} for one sample"
            widgets.text("readings", label, placeholder="one, or several with semicolons between")
            try:
                if calibrated := predicting.calibration(state):
                    st.html(markup.calibration_result(inference, *calibrated))
                    text.notes(filter(None, (reading.note for reading in readings(state.project.asking, problem))))
            except InputError as error:
                text.callout("error", error)
with picture:
    text.chart(bands_chart(inference, found))
