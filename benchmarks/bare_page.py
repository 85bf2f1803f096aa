"""The baseline: a page that shows a file's head."""

import pandas as pd
import streamlit as st

if file := st.file_uploader("File"):
    st.dataframe(pd.read_csv(file).head())
