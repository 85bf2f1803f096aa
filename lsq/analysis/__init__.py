"""From a Fit to the arrays and tables that explain it."""
