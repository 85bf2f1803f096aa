"""These are the ways in which students scale their features."""

from enum import StrEnum


class Scaling(StrEnum):
    NONE = "none"
    Z_SCORE = "z-score"
    MIN_MAX = "min-max"
    MEAN = "mean-normalisation"
    MAX = "max"
    CENTRE = "centre"
    DIVISOR = "divisor"
