"""Each solver is a dataclass of settings whose `solve` turns a Model into a Fit."""
