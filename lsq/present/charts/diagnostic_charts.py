"""Residual charts. Each point carries its line in the file."""

import numpy as np
import pandas as pd
from scipy import special

from lsq.base import Array, Indices
from lsq.present.charts.style import BLUE, GREY, ORANGE, Figure, figure
from lsq.present.summary.sampling import MOST_POINTS, sample_note, with_extremes
from lsq.solve.fit import Fit
from lsq.stats.influence import row_statistics

_GUIDE = {"color": GREY, "dash": "dot", "width": 1.5}


def residual_charts(fit: Fit) -> dict[str, Figure]:
    """A run without a valid scatter has nothing to standardise by, so it gets only the first."""
    model, stats = fit.model, row_statistics(fit)
    fitted = model.y - stats.residuals
    residuals = stats.residuals * np.sqrt(model.shares())

    def choose() -> tuple[Indices, Array]:
        rows = with_extremes([fitted, residuals, stats.leverage, np.nan_to_num(stats.cooks)], MOST_POINTS)
        ordered = np.sort(stats.standardised[np.isfinite(stats.standardised)])
        # Equal values take consecutive ranks.
        own = stats.standardised[rows]
        ties = pd.Series(own).groupby(own, dropna=False).cumcount().to_numpy()
        ranks = np.searchsorted(ordered, own) + ties
        return rows, special.ndtri((ranks + 0.5) / max(len(ordered), 1))

    rows, quantiles = fit.once("diagnostic points", choose)
    note = sample_note(len(rows), len(fitted))

    def scatter(title: str, labels: tuple[str, str], x: Array, y: Array) -> Figure:
        return figure(title, *labels, note, 320).add_scatter(
            x=x,
            y=y,
            mode="markers",
            marker={"color": BLUE, "size": 8 if len(rows) < 300 else 5, "opacity": 0.8},
            selected={"marker": {"color": ORANGE, "size": 11}},
            customdata=model.rows.lines[rows].tolist(),
            hovertemplate="line %{customdata}<br>%{x:.4g}, %{y:.4g}<extra></extra>",
        )

    name = "residual" if model.weights is None else "weighted residual"
    against_fit = scatter("Residuals against fitted", ("fitted value", name), fitted[rows], residuals[rows])
    against_fit.add_hline(0, line=_GUIDE)
    if fit.why_no_errors:
        return {"residuals": against_fit}
    normal = scatter("Q-Q plot", ("normal quantile", "standardised residual"), quantiles, stats.standardised[rows])
    reach = float(special.ndtri(1 - 0.5 / len(fitted)))
    normal.add_shape(type="line", x0=-reach, y0=-reach, x1=reach, y1=reach, line=_GUIDE)
    leverage, cooks = stats.leverage[rows], stats.cooks[rows]
    alone = np.isnan(stats.freedom[rows])
    top = 1.2 * max(float(np.nan_to_num(cooks).max()), 1e-12)
    influence = scatter("Influence", ("leverage", "Cook's distance"), leverage, np.where(alone, top, cooks))
    if alone.any():
        influence.add_annotation(x=1, y=top, text="unbounded", xanchor="right", showarrow=False, xshift=-8)
    return {"residuals": against_fit, "normal": normal, "influence": influence}


def error_chart(errors: pd.DataFrame, against: str, chosen: float, test_name: str, logarithmic: bool) -> Figure:
    chart = figure(f"Error against the {against}", against, "mean squared error")
    for key, name, colour, dash in (("training", "training", BLUE, "solid"), ("test", test_name, ORANGE, "dash")):
        chart.add_scatter(
            x=errors["value"], y=errors[key], name=name, mode="lines+markers", line={"color": colour, "dash": dash}
        )
    if chosen:
        chart.add_vline(chosen, line=_GUIDE)
    chart.update_xaxes({"type": "log"} if logarithmic else {"dtick": 1})
    return chart.update_layout(showlegend=True, yaxis_type="log" if (errors["training"] > 0).all() else "linear")
