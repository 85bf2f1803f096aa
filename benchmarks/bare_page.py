"""The baselines: a page that shows a file's head or, with ?slider, st.slider driving st.plotly_chart."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

if "slider" in st.query_params:
    rate = st.slider("Learning rate", 0.0, 1.0, 0.1)
    st.plotly_chart(go.Figure(go.Scatter(y=[(1 - 2 * rate) ** step for step in range(50)])))
elif file := st.file_uploader("File"):
    st.dataframe(pd.read_csv(file).head())
