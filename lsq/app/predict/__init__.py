"""These are the parts of the Predict page."""
