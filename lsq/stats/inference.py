"""The uncertainty of a fit. Weights are precisions, as in R and statsmodels. NaN stands for undefined."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from lsq.base import Array, InputError
from lsq.model.factor import row_blocks
from lsq.model.linear_model import as_linear
from lsq.model.model import Model
from lsq.model.spec import ModelSpec, Weighting
from lsq.settings import Settings, setting
from lsq.solve.fit import Fit
from lsq.solve.linear_space import LinearSpace
from lsq.solve.methods import Solving
from lsq.stats.influence import leave_one_out_error, row_statistics, scatter, spare_rows, stiffness
from lsq.wording import count, number


@dataclass(frozen=True)
class Uncertainty(Settings):
    title = "uncertainty"

    robust_errors: bool = setting(False, "Robust errors (HC3)", "HC3 standard errors", parameter="robust")
    level: float = setting(0.95, "Level", "of the intervals; default: 0.95", "P")
    exact_sd: bool = setting(False, "Take the SDs as exact", "do not scale the errors by the scatter")
    derive: tuple[str, ...] = setting((), "Derive a value", 'such as "g = 4*pi^2/slope"; repeat', "NAME=FORMULA")

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise InputError("The level must lie between 0 and 1, such as 0.95.")


def no_errors_note(fit: Fit) -> str:
    """Empty when the fit has errors of its own."""
    if not fit.why_no_errors:
        return ""
    text = f"This run has no standard errors or intervals, because {fit.why_no_errors}."
    if fit.model.spec.ridge:
        return ModelSpec.advice("ridge", f"{text} For those of least squares, leave the ridge out")
    if fit.model.is_linear:
        return Solving.advice("method", f"{text} For those of least squares, use OLS", "ols")
    return (
        Solving.advice("method", f"{text} For those of least squares, use Levenberg-Marquardt", "lm")
        if fit.plan
        else text
    )


@dataclass(frozen=True, eq=False)
class Inference:
    fit: Fit
    asked: Uncertainty = Uncertainty()

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def level(self) -> float:
        return self.asked.level

    @property
    def degrees_of_freedom(self) -> int:
        return spare_rows(self.fit)

    @property
    def has_sds(self) -> bool:
        return self.model.weights is not None and self.model.spec.weighting is Weighting.SD

    @property
    def trusts_sds(self) -> bool:
        return self.asked.exact_sd and self.has_sds and self.fit.loss.quadratic and not self.fit.why_no_errors

    @property
    def chi_squared(self) -> tuple[float, float]:
        """And its reduced value."""
        total = float(self.model.mean_square(self.fit.solution)) * self.model.total_weight
        return total, total / (self.degrees_of_freedom or np.nan)

    @property
    def variance(self) -> float:
        """Of an observation whose weight is 1."""
        return 1.0 if self.trusts_sds else scatter(self.fit)

    @property
    def _freedom(self) -> float:
        """Of the variance. One that is known turns Student's t into the normal distribution."""
        return np.inf if self.trusts_sds else self.degrees_of_freedom

    @property
    def t_quantile(self) -> float:
        return float(special.stdtrit(self._freedom, (1 + self.level) / 2))

    @property
    def is_sandwich(self) -> bool:
        # Huber's formula takes all rows to scatter alike, which weights deny.
        is_weighted_robust = not (self.fit.loss.quadratic or self.model.weights is None)
        return (self.asked.robust_errors and not self.trusts_sds) or is_weighted_robust

    @cached_property
    def white_covariance(self) -> Array:
        """The covariance of the solution in whitened coordinates, where it is well conditioned."""
        fit, identity = self.fit, np.eye(self.fit.linearised.rank)
        if self.is_sandwich and self.variance > 0:
            return fit.once("sandwich", lambda: _sandwich(fit))
        if self.variance > 0 and not fit.loss.quadratic:
            return identity * fit.once("Huber's variance", lambda: _hubers_variance(fit))
        return identity * (self.variance / self.model.total_weight)

    def error_of(self, combinations: Array) -> Array:
        """For each row of `combinations`, the standard error of row @ solution."""
        white = combinations @ self.fit.linearised.whitening
        sizes = np.abs(white).max(axis=1, initial=0)  # taken out so that squares cannot overflow
        white = white / np.where(sizes > 0, sizes, 1)[:, None]
        errors: Array = sizes * np.sqrt(np.maximum(np.sum(white @ self.white_covariance * white, axis=1), 0))
        return errors

    def error_of_coefficients(self, combinations: Array) -> Array:
        """Likewise for row @ coefficients. It is undefined if one of those is, or if all are held on a bound."""
        near, used = self.fit.linearised, combinations != 0
        is_known = ~(used & near.unknown).any(axis=1) & (used & ~near.held).any(axis=1)
        return np.where(is_known, self.error_of(combinations @ near.expansion), np.nan)

    @cached_property
    def std_errors(self) -> Array:
        return self.error_of_coefficients(np.eye(self.model.size))

    @property
    def t_values(self) -> Array:
        return self.fit.estimates / np.where(self.std_errors > 0, self.std_errors, np.nan)

    @property
    def p_values(self) -> Array:
        tails: Array = 2 * special.stdtr(self._freedom, -np.abs(self.t_values))
        return tails

    @property
    def notes(self) -> list[str]:
        if self.fit.why_no_errors:
            return [no_errors_note(self.fit)]
        notes = []
        if self.variance > 0 and np.isnan(self.white_covariance).any():
            notes.append("The errors are undefined, because one row alone determines a coefficient.")
        elif self.variance > 0 and not self.model.is_linear:
            notes.append("The errors and intervals are approximate: they take the curve as linear in its parameters.")
        if self.has_sds:
            total, reduced = self.chi_squared
            how = (
                "take the SDs as exact"
                if self.trusts_sds
                else "are scaled by the scatter, so only the SDs' ratios count"
            )
            notes.append(
                f"χ² is {number(total, 4)} on {count(self.degrees_of_freedom, 'degree')} of freedom, and reduced χ² "
                f"is {number(reduced, 3)}. The errors {how}."
            )
        return notes

    def inflation(self) -> Array:
        """Variance inflation factors; uncentred without an intercept."""
        if not self.model.is_linear:
            return np.full(self.model.size, np.nan)
        model = as_linear(self.model)
        first = int(model.basis.intercept)
        lengths = np.hypot.reduce(LinearSpace(model, scaled=False).factor[first:], axis=0, initial=0)
        inverse = model.basis.expansion @ model.whitening
        factors: Array = np.sum((inverse * lengths[:, None]) ** 2, axis=1)
        factors[:first] = np.nan
        return factors

    def terms(self) -> pd.DataFrame:
        """One row for each term; a redundant one has only its name, and a fixed one its value."""
        estimates, margin = self.fit.estimates, self.t_quantile * self.std_errors
        columns = {"estimate": estimates, "std_error": self.std_errors, "t": self.t_values, "p": self.p_values}
        columns |= {"lower": estimates - margin, "upper": estimates + margin, "vif": self.inflation()}
        frame = pd.DataFrame(columns, index=self.model.places).reindex(range(len(self.fit.terms)))
        frame["estimate"] = np.array(self.fit.coefficients, dtype=float)
        frame.insert(0, "term", self.fit.terms)
        return frame

    def overall(self) -> dict[str, float]:
        """F, AIC and the leave-one-out error belong to least squares, and are undefined for any other fit."""
        model, near = self.model, self.fit.linearised
        rows, first = len(model.y), int(model.spec.intercept)
        r_squared, slopes = float(model.r_squared(self.fit.solution)), model.size - first
        f = aic = np.nan
        if scatter(self.fit) > 0 and self.fit.loss.quadratic:
            covariance = self.white_covariance[first:, first:]
            if model.is_linear and slopes and np.isfinite(covariance).all():
                explained = as_linear(model).factor[first:-1, -1]
                f = float(explained @ np.linalg.lstsq(covariance, explained)[0]) / slopes
            log_weights = 0.0 if model.weights is None else float(np.log(model.weights).sum())
            mean_square = near.least_error * model.total_weight / rows
            aic = rows * (np.log(2 * np.pi * mean_square) + 1) - log_weights + 2 * near.rank
        spare = self.degrees_of_freedom if self.degrees_of_freedom > 0 else np.nan
        return {
            "r_squared": r_squared,
            "adjusted_r_squared": 1 - (1 - r_squared) * (rows - first) / spare,
            "residual_sd": float(np.sqrt(scatter(self.fit))),
            "f": f,
            "f_p": float(special.fdtrc(slopes, min(self._freedom, 1e12), f)),
            "aic": float(aic),
            "leave_one_out_mse": leave_one_out_error(self.fit),
        }


def _hubers_variance(fit: Fit) -> float:
    """Huber's formula with his correction for few rows, which statsmodels calls H1."""
    rows, size, mean = fit.rows_used, fit.linearised.rank, stiffness(fit)
    correction = 1 + size / rows * np.var(fit.loss.curvature(fit.residuals) / 2) / mean**2
    return float((correction / mean) ** 2 * np.mean(row_statistics(fit).pulls ** 2) / (rows - size))


def _sandwich(fit: Fit) -> Array:
    """HC3: each row's own pull stands for its scatter."""
    model, stats = fit.model, row_statistics(fit)
    shares = model.shares() / fit.rows_used
    pulls, curvatures = shares * stats.pulls / stats.freedom, shares * fit.loss.curvature(fit.residuals) / 2
    bread, filling = np.zeros((2, fit.linearised.rank, fit.linearised.rank))
    for rows in row_blocks(len(pulls), model.size, "Computing robust errors"):
        white = fit.linearised.white(rows)
        pulled = white * pulls[rows, None]
        filling += pulled.T @ pulled
        bread += white.T * curvatures[rows] @ white
    if np.linalg.eigvalsh(bread).min(initial=1) < 1e-10:
        return filling * np.nan
    inverse = np.linalg.inv(bread)
    covariance: Array = inverse @ filling @ inverse
    return covariance
