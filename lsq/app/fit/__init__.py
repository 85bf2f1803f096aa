"""These are the parts of the Fit page."""
