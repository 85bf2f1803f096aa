"""Least squares for any formula, with no starting values. Arrays in, arrays out."""

from lsq.solve.search.diagnosis import Convergence, Diagnosis
from lsq.solve.search.marquardt import Path
from lsq.solve.search.multistart import Minima, search
from lsq.solve.search.points import Points
from lsq.solve.search.remarks import remarks
from lsq.solve.search.solution import Solution, levenberg_marquardt, scipy_least_squares, solution_at

__all__ = [
    "Convergence",
    "Diagnosis",
    "Minima",
    "Path",
    "Points",
    "Solution",
    "levenberg_marquardt",
    "remarks",
    "scipy_least_squares",
    "search",
    "solution_at",
]
