"""The uncertainty of a fit. Weights are precisions, as in R and statsmodels. NaN stands for undefined."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from lsq.base import Array, InputError
from lsq.model.factor import row_blocks
from lsq.model.problem import Problem
from lsq.settings import Settings, setting
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.methods import Solving
from lsq.solvers.result import Fit
from lsq.stats.influence import leave_one_out_error, row_statistics, scatter, stiffness


@dataclass(frozen=True)
class Uncertainty(Settings):
    title = "uncertainty"

    robust_errors: bool = setting(False, "Robust errors (HC3)", "HC3 standard errors", parameter="robust")
    level: float = setting(0.95, "Level", "of the intervals; default: 0.95", "P")

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise InputError("The level must lie between 0 and 1, such as 0.95.")


def no_errors_note(fit: Fit) -> str:
    """Empty when the fit has errors of its own."""
    if not fit.why_no_errors:
        return ""
    text = f"This run has no standard errors or intervals, because {fit.why_no_errors}"
    return Solving.advice("method", f"{text}. For those of least squares, use OLS", "ols")


@dataclass(frozen=True, eq=False)
class Inference:
    fit: Fit
    asked: Uncertainty = Uncertainty()

    @property
    def problem(self) -> Problem:
        return self.fit.problem

    @property
    def level(self) -> float:
        return self.asked.level

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.problem.y) - self.problem.size

    @property
    def variance(self) -> float:
        """Of an observation whose weight is 1."""
        return scatter(self.fit)

    @property
    def t_quantile(self) -> float:
        return float(special.stdtrit(self.degrees_of_freedom, (1 + self.level) / 2))

    @property
    def is_sandwich(self) -> bool:
        # Huber's formula takes all rows to scatter alike, which weights deny.
        return self.asked.robust_errors or not (self.fit.loss.quadratic or self.problem.weights is None)

    @cached_property
    def white_covariance(self) -> Array:
        """The covariance of the solution in whitened coordinates, where it is well conditioned."""
        fit, identity = self.fit, np.eye(self.problem.size)
        if self.is_sandwich and self.variance > 0:
            return fit.once("sandwich", lambda: _sandwich(fit))
        if self.variance > 0 and not fit.loss.quadratic:
            return identity * fit.once("Huber's variance", lambda: _hubers_variance(fit))
        return identity * (self.variance / self.problem.total_weight)

    def error_of(self, combinations: Array) -> Array:
        """For each row of `combinations`, the standard error of row @ solution."""
        white = combinations @ self.problem.whitening
        sizes = np.abs(white).max(axis=1)  # taken out so that squares cannot overflow
        white = white / np.where(sizes > 0, sizes, 1)[:, None]
        errors: Array = sizes * np.sqrt(np.maximum(np.sum(white @ self.white_covariance * white, axis=1), 0))
        return errors

    @cached_property
    def std_errors(self) -> Array:
        return self.error_of(self.problem.basis.expansion)

    @property
    def t_values(self) -> Array:
        return self.fit.estimates / np.where(self.std_errors > 0, self.std_errors, np.nan)

    @property
    def p_values(self) -> Array:
        tails: Array = 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.t_values))
        return tails

    @property
    def notes(self) -> list[str]:
        if self.fit.why_no_errors:
            return [no_errors_note(self.fit)]
        if self.variance > 0 and np.isnan(self.std_errors).all():
            return ["The errors are undefined, because one row alone determines a coefficient."]
        return []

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
        estimates, margin = self.fit.estimates, self.t_quantile * self.std_errors
        columns = {"estimate": estimates, "std_error": self.std_errors, "t": self.t_values, "p": self.p_values}
        columns |= {"lower": estimates - margin, "upper": estimates + margin, "vif": self.inflation()}
        everything = self.problem.all_terms
        frame = pd.DataFrame(columns, index=[everything.index(term) for term in self.problem.basis.terms])
        frame = frame.reindex(range(len(everything)))
        frame.insert(0, "term", [term.name for term in everything])
        return frame

    def model(self) -> dict[str, float]:
        """F, AIC and the leave-one-out error belong to least squares, and are undefined for any other fit."""
        problem = self.problem
        count, first = len(problem.y), int(problem.basis.intercept)
        r_squared = float(problem.r_squared(self.fit.solution))
        slopes, explained = problem.size - first, problem.factor[first:-1, -1]
        f = aic = np.nan
        if self.variance > 0 and self.fit.loss.quadratic:
            covariance = self.white_covariance[first:, first:]
            if slopes and np.isfinite(covariance).all():
                f = float(explained @ np.linalg.lstsq(covariance, explained)[0]) / slopes
            log_weights = 0.0 if problem.weights is None else float(np.log(problem.weights).sum())
            mean_square = problem.least_error * problem.total_weight / count
            aic = count * (np.log(2 * np.pi * mean_square) + 1) - log_weights + 2 * problem.size
        return {
            "r_squared": r_squared,
            "adjusted_r_squared": 1 - (1 - r_squared) * (count - first) / (self.degrees_of_freedom or np.nan),
            "residual_sd": float(np.sqrt(self.variance)),
            "f": f,
            "f_p": float(special.fdtrc(slopes, self.degrees_of_freedom, f)),
            "aic": float(aic),
            "leave_one_out_mse": leave_one_out_error(self.fit),
        }


def _hubers_variance(fit: Fit) -> float:
    """Huber's formula with his correction for few rows, which statsmodels calls H1."""
    count, size, mean = fit.rows_used, fit.problem.size, stiffness(fit)
    correction = 1 + size / count * np.var(fit.loss.curvature(fit.residuals) / 2) / mean**2
    return float((correction / mean) ** 2 * np.mean(row_statistics(fit).pulls ** 2) / (count - size))


def _sandwich(fit: Fit) -> Array:
    """HC3: each row's own pull stands for its scatter."""
    problem, stats = fit.problem, row_statistics(fit)
    shares = problem.shares() / fit.rows_used
    pulls, curvatures = shares * stats.pulls / stats.freedom, shares * fit.loss.curvature(fit.residuals) / 2
    bread, filling = np.zeros((2, problem.size, problem.size))
    for rows in row_blocks(len(pulls), problem.size, "Computing robust errors"):
        white = problem.design(rows) @ problem.whitening
        pulled = white * pulls[rows, None]
        filling += pulled.T @ pulled
        bread += white.T * curvatures[rows] @ white
    if np.linalg.eigvalsh(bread)[0] < 1e-10:
        return filling * np.nan
    inverse = np.linalg.inv(bread)
    covariance: Array = inverse @ filling @ inverse
    return covariance
