"""The search fits any formula by least squares, with no starting values. It takes and returns plain arrays.

The other solvers use it as `search.NAME`, so that the command need not load it to fit a line.
"""

from lsq.solve.search.diagnosis import Convergence, Diagnosis
from lsq.solve.search.group_diagnosis import CONVERGED, GroupDiagnosis
from lsq.solve.search.group_search import search_independent
from lsq.solve.search.grouped_points import GroupedPoints
from lsq.solve.search.grouped_solution import GroupedSolution, minimise_groups
from lsq.solve.search.marquardt import Path
from lsq.solve.search.multistart import Minima, search
from lsq.solve.search.points import Points
from lsq.solve.search.profile import derived_limits, profile_limits
from lsq.solve.search.remarks import remarks
from lsq.solve.search.shared_search import search_groups
from lsq.solve.search.solution import Solution, levenberg_marquardt, scipy_least_squares, solution_at

__all__ = [
    "CONVERGED",
    "Convergence",
    "Diagnosis",
    "GroupDiagnosis",
    "GroupedPoints",
    "GroupedSolution",
    "Minima",
    "Path",
    "Points",
    "Solution",
    "derived_limits",
    "levenberg_marquardt",
    "minimise_groups",
    "profile_limits",
    "remarks",
    "scipy_least_squares",
    "search",
    "search_groups",
    "search_independent",
    "solution_at",
]
