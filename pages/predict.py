import streamlit as st

from lsq.base import InputError
from lsq.export.tables import prediction_table, to_csv
from lsq.stats.findings import autocorrelation
from lsq.stats.inference import whose_statistics
from lsq.ui import controls, predicting, text
from lsq.ui.state import session
from lsq.ui.widgets import remembered
from lsq.views import markup
from lsq.views.fitted import bands_chart

state = session()
controls.heading("Predict", state)
problem, inference = state.problem, state.inference
with st.container():
    text.callout("warning", whose_statistics(state.fit))

asking, picture = st.columns([3, 2], gap="medium")
with asking:
    controls.uncertainty(state)
    predicting.ask_for_rows(state)
    found = None
    try:
        found = predicting.predictions(state)
    except InputError as error:
        text.callout("error", str(error))
    if found:
        if predicting.is_dated(state) and (caveat := state.derive("caveat", problem, lambda: autocorrelation(problem))):
            text.callout("warning", f"{caveat.what} {caveat.advice}")
        st.html(markup.prediction_table(found, inference.level))
        text.notes(
            [
                "The confidence interval is for the line; the prediction interval is for one new measurement.",
                *found.notes,
            ]
        )
        results = found
        st.download_button(
            "Download predictions",
            lambda: to_csv(prediction_table(results, inference.level)),
            "predictions.csv",
            "text/csv",
            on_click="ignore",
        )

    with st.container(key="calibration"):
        if problem.basis.line_feature:
            st.subheader("Calibrate: from a reading back to x", anchor=False)
            label = f"Readings of {text.code_span(problem.basis.target.column.label)} for one sample"
            remembered(st.text_input, label, "readings", "", placeholder="one, or several with semicolons between")
            if calibrated := predicting.calibration(state):
                st.html(markup.calibration_result(inference, *calibrated))
with picture:
    text.chart(bands_chart(inference, found))
