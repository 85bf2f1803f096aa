"""Least squares for any formula, with no starting values. Arrays in, arrays out."""

from lsq.solve.search.diagnosis import Diagnosis, Outcome
from lsq.solve.search.marquardt import Path
from lsq.solve.search.multistart import Minima, search
from lsq.solve.search.points import Points
from lsq.solve.search.remarks import remarks
from lsq.solve.search.solution import Solution, levenberg_marquardt, scipy_least_squares, solution_at

__all__ = [
    "Diagnosis",
    "Minima",
    "Outcome",
    "Path",
    "Points",
    "Solution",
    "levenberg_marquardt",
    "remarks",
    "scipy_least_squares",
    "search",
    "solution_at",
]
