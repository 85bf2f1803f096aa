"""The uncertainty of the least-squares solution. Weights are precisions, as in R and statsmodels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from lsq.base import Array, InputError
from lsq.model.factor import EPSILON, row_blocks
from lsq.model.problem import Problem
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.exact import least_squares
from lsq.solvers.result import Fit

_FULL_LEVERAGE = 1 - 1e-10


def whose_statistics(fit: Fit) -> str:
    """Empty when the run is the least-squares solution."""
    return fit.caveat and (
        f"Errors, intervals and predictions belong to the least-squares solution, not to this run: {fit.caveat}."
    )


@dataclass(frozen=True, eq=False)
class RowStatistics:
    residuals: Array  # observed minus fitted
    leverage: Array
    standardised: Array
    cooks: Array
    left_out_errors: Array  # each row's error when predicted from the others


def row_statistics(problem: Problem) -> RowStatistics:
    def compute() -> RowStatistics:
        residuals = problem.residuals(least_squares(problem)[0])
        shares, count = problem.shares(), len(problem.y)
        leverage = np.empty(count)
        for rows in row_blocks(count, problem.size, "Computing leverage"):
            white = problem.design(rows) @ problem.whitening
            leverage[rows] = np.einsum("ij,ij->i", white, white) * shares[rows] / count
        rest = np.where(leverage < _FULL_LEVERAGE, 1 - leverage, np.nan)
        variance = Inference(problem).variance * count / problem.total_weight
        standardised = residuals * np.sqrt(shares / ((variance or np.nan) * rest))
        cooks = standardised**2 * leverage / (problem.size * rest)
        return RowStatistics(residuals, np.minimum(leverage, 1), standardised, cooks, residuals / rest)

    return problem.once("row statistics", compute)


def leave_one_out_error(problem: Problem) -> float:
    """Undefined when some row alone determines a coefficient."""
    return float(np.mean(problem.shares() * row_statistics(problem).left_out_errors ** 2))


@dataclass(frozen=True, eq=False)
class Inference:
    """NaN stands for undefined."""

    problem: Problem
    robust: bool = False
    level: float = 0.95

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise InputError("The level must lie between 0 and 1, such as 0.95.")

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.problem.y) - self.problem.size

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are no more than the rounding of the target."""
        problem = self.problem
        return problem.least_error <= (EPSILON * problem.magnitude / 2) ** 2 and (
            problem.least_error <= 1e-18 * problem.variation
        )

    @property
    def variance(self) -> float:
        """Of an observation whose weight is 1."""
        error = 0.0 if self.is_exact else self.problem.least_error
        return error * self.problem.total_weight / (self.degrees_of_freedom or np.nan)

    @property
    def t_quantile(self) -> float:
        return float(special.stdtrit(self.degrees_of_freedom, (1 + self.level) / 2))

    @cached_property
    def white_covariance(self) -> Array:
        """The covariance of the solution in whitened coordinates, where it is well conditioned."""
        problem = self.problem
        if not (self.robust and self.variance > 0):
            return np.eye(problem.size) * (self.variance / problem.total_weight)

        def sandwich() -> Array:
            pulls = problem.shares() * row_statistics(problem).left_out_errors / len(problem.y)
            total = np.zeros((problem.size, problem.size))
            for rows in row_blocks(len(pulls), problem.size, "Computing robust errors"):
                pulled = problem.design(rows) @ problem.whitening * pulls[rows, None]
                total += pulled.T @ pulled
            return total

        return problem.once("HC3", sandwich)

    def variance_of(self, combinations: Array) -> Array:
        """For each row of `combinations`, the variance of row @ solution."""
        white = combinations @ self.problem.whitening
        variances: Array = np.maximum(np.sum(white @ self.white_covariance * white, axis=1), 0)
        return variances

    @cached_property
    def std_errors(self) -> Array:
        sizes = np.abs(self.problem.basis.expansion).max(axis=1)  # taken out so that squares cannot overflow
        errors: Array = sizes * np.sqrt(self.variance_of(self.problem.basis.expansion / sizes[:, None]))
        return errors

    @property
    def t_values(self) -> Array:
        return least_squares(self.problem)[1] / np.where(self.std_errors > 0, self.std_errors, np.nan)

    @property
    def p_values(self) -> Array:
        tails: Array = 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.t_values))
        return tails

    def inflation(self) -> Array:
        """Variance inflation factors; uncentred without an intercept."""
        first = int(self.problem.basis.intercept)
        lengths = np.hypot.reduce(Coordinates(self.problem, scaled=False).factor[first:], axis=0, initial=0)
        inverse = self.problem.basis.expansion @ self.problem.whitening
        factors: Array = np.sum((inverse * lengths[:, None]) ** 2, axis=1)
        factors[:first] = np.nan
        return factors

    def terms(self) -> pd.DataFrame:
        """One row for each term; a redundant term has only its name."""
        estimates = least_squares(self.problem)[1]
        margin = self.t_quantile * self.std_errors
        columns = {"estimate": estimates, "std_error": self.std_errors, "t": self.t_values, "p": self.p_values}
        columns |= {"lower": estimates - margin, "upper": estimates + margin, "vif": self.inflation()}
        everything = self.problem.all_terms
        frame = pd.DataFrame(columns, index=[everything.index(term) for term in self.problem.basis.terms])
        frame = frame.reindex(range(len(everything)))
        frame.insert(0, "term", [term.name for term in everything])
        return frame

    def model(self) -> dict[str, float]:
        problem = self.problem
        count, first = len(problem.y), int(problem.basis.intercept)
        unexplained = problem.least_error / (problem.variation or np.nan)
        slopes, explained = problem.size - first, problem.factor[first:-1, -1]
        f = aic = np.nan
        if self.variance > 0:
            covariance = self.white_covariance[first:, first:]
            if slopes and np.isfinite(covariance).all():
                f = float(explained @ np.linalg.lstsq(covariance, explained)[0]) / slopes
            log_weights = 0.0 if problem.weights is None else float(np.log(problem.weights).sum())
            mean_square = problem.least_error * problem.total_weight / count
            aic = count * (np.log(2 * np.pi * mean_square) + 1) - log_weights + 2 * problem.size
        return {
            "r_squared": 1 - unexplained,
            "adjusted_r_squared": 1 - unexplained * (count - first) / (self.degrees_of_freedom or np.nan),
            "residual_sd": float(np.sqrt(self.variance)),
            "f": f,
            "f_p": float(special.fdtrc(slopes, self.degrees_of_freedom, f)),
            "aic": float(aic),
            "leave_one_out_mse": leave_one_out_error(problem),
        }
