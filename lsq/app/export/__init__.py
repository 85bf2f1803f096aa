"""These are the parts of the Export page."""
