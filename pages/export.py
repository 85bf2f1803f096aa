import streamlit as st

from lsq.app.export import figure_controls
from lsq.app.fit import method_controls
from lsq.app.session.session import session
from lsq.app.sidebar import sharing
from lsq.app.widgets import downloads, inputs, text
from lsq.base import InputError
from lsq.messages import in_app
from lsq.present.files.csv_files import all_tables
from lsq.present.files.playground import playground
from lsq.present.files.report import report
from lsq.present.files.script import script, script_bundle

TABLE_LABELS = {"rows": "Results for each row"}

state = session()
method_controls.heading("Export", state)
project, inference = state.project, state.run.inference
with st.container():
    try:
        predictions, calibrations = state.run.predictions, state.run.calibrations
    except InputError as error:
        predictions, calibrations = None, []
        text.callout("warning", f"Predictions and calibration are left out. {in_app(error)}")

for_report, for_playground, for_project = st.columns(3, gap="medium")
with for_report:
    downloads.button(
        "Report",
        "report.html",
        lambda: report(inference, predictions, calibrations, project.presentation),
        type="primary",
    )
    text.caption("One HTML file to hand in: the result, figures, findings, predictions, and how the data was read.")
with for_playground:
    downloads.button(
        "Playground", "playground.html", lambda: playground(state.run.model, project.descent, project.view.axes)
    )
    text.caption(
        "The live views with plain descent, in one HTML file that needs no Python. It contains the plotted data."
    )
with for_project:
    sharing.save_button(state, "export")
    text.caption("The data and every choice in one file, which opens here again.")

st.subheader("A figure", anchor=False)
figure_controls.show(state, predictions)

st.subheader("Tables for a spreadsheet", anchor=False)
with st.container(horizontal=True, vertical_alignment="center"):
    for stem, make in all_tables(inference, predictions, calibrations).items():
        downloads.table(TABLE_LABELS.get(stem, stem.capitalize()), stem, make)
    semicolons = project.presentation.uses_semicolons(state.run.table)
    st.toggle(
        "Semicolons and decimal commas",
        semicolons,
        **inputs.binding("semicolons", semicolons, lambda on: state.change(semicolons=on)),
    )

st.subheader("A script that repeats the fit", anchor=False)
downloads.button("Script and cleaned data", "fit.zip", lambda: script_bundle(inference))
st.code(script(inference), "python")
