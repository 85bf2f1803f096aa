"""Every page is built from these widgets."""
