"""These are the parts of the Compare page."""
