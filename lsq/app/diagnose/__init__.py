"""These are the parts of the Diagnose page."""
