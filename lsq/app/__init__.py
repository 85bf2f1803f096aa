"""The Streamlit app has a folder for each page, and for what the pages share."""
