"""From arrays to what is seen: the live scene, charts and HTML. No Streamlit."""
