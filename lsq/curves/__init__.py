"""Least squares for any formula, with no starting values. Arrays in, arrays out."""

from lsq.curves.curve import Curve
from lsq.curves.diagnosis import Diagnosis, Outcome
from lsq.curves.marquardt import Path
from lsq.curves.named import NAMED_CURVES, NamedCurve, origin_for
from lsq.curves.points import Points
from lsq.curves.ranking import aicc
from lsq.curves.remarks import remarks
from lsq.curves.search import Minima, search
from lsq.curves.solution import Solution, levenberg_marquardt, scipy_least_squares, solution_at

__all__ = [
    "NAMED_CURVES",
    "Curve",
    "Diagnosis",
    "Minima",
    "NamedCurve",
    "Outcome",
    "Path",
    "Points",
    "Solution",
    "aicc",
    "levenberg_marquardt",
    "origin_for",
    "remarks",
    "scipy_least_squares",
    "search",
    "solution_at",
]
