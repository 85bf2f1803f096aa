"""The sidebar holds the data and the model on every page."""
