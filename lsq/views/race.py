"""Several descents on one map and one loss chart, and the cost of each rate."""

import numpy as np

from lsq.base import Array
from lsq.model.problem import Problem
from lsq.teach.landscape import chosen_axes, landscape
from lsq.teach.race import Runner
from lsq.views.style import BLUE, DASHES, GREEN, GREY, ORANGE, SERIES, Figure, figure, literal, tinted
from lsq.wording import number


def race_map(problem: Problem, runners: list[Runner], scaled: bool, axes: tuple[str, ...]) -> Figure:
    own = [(i, runner) for i, runner in enumerate(runners) if runner.settings.scale == scaled]
    plan = own[0][1].fit.descent[0]
    land = landscape(plan.objective, chosen_axes(problem, axes), plan.start[None], plan.start[None])
    chart = figure("Scaled features" if scaled else "Raw features", *land.titles, land.note, 420)
    shades = [[0, tinted(BLUE, 0.4)], [1, tinted(BLUE, 0.02)]]
    chart.add_contour(
        x=land.x,
        y=land.y,
        z=land.relief,
        contours_coloring="heatmap",
        colorscale=shades,
        ncontours=14,
        line={"color": tinted(GREY, 0.5)},
        showscale=False,
        hoverinfo="skip",
    )
    # The busiest paths go underneath.
    for i, runner in reversed(own):
        x, y = land.project(runner.fit.descent[1].parameters)
        near = (np.abs(x - land.x.mean()) < 50 * np.ptp(land.x)) & (np.abs(y - land.y.mean()) < 50 * np.ptp(land.y))
        sizes = [4 if len(x) < 200 else 0] * (int(near.sum()) - 1) + [11]
        chart.add_scatter(
            x=x[near],
            y=y[near],
            mode="lines+markers",
            name=literal(runner.name),
            legendrank=i,
            line={"color": SERIES[i], "width": 2},
            marker={"size": sizes, "symbol": i, "opacity": 1, "line": {"width": 0}},
        )
    for name, point, symbol in (("start", plan.start, "circle-open"), ("optimum", plan.objective.optimum, "star-open")):
        x, y = land.project(point[None])
        chart.add_scatter(
            x=x,
            y=y,
            mode="markers",
            name=name,
            marker={"symbol": symbol, "size": 15, "color": GREY, "line": {"width": 2}},
        )
    chart.update_xaxes(range=land.x[[0, -1]], showgrid=False).update_yaxes(range=land.y[[0, -1]], showgrid=False)
    return chart.update_layout(showlegend=True)


def race_losses(problem: Problem, runners: list[Runner], passes: int) -> Figure:
    chart = figure("Loss on all the data", "passes through the data", "loss (log scale)", height=420)
    opening = 0.0
    for i, runner in enumerate(runners):
        losses = runner.fit.descent[1].losses
        opening = max(opening, float(losses[0]))
        line = {"color": SERIES[i], "dash": DASHES[i], "width": 2.5}
        chart.add_scatter(x=runner.passes, y=losses, mode="lines", name=literal(runner.name), line=line)
    opening = opening or 1.0
    floor = runners[0].settings.cost.multiplier * problem.least_error
    if floor > 0:
        chart.add_scatter(x=[0, passes], y=[floor] * 2, mode="lines", name="minimum", line={"color": GREY, "width": 1})
    chart.update_yaxes(type="log", range=np.log10([max(floor, 1e-12 * opening) / 1.5, 10 * opening]), dtick=1)
    return chart.update_layout(showlegend=True, xaxis_range=[0, passes])


def cliff_chart(rates: Array, steps: Array, fastest: float, limit: float) -> Figure:
    chart = figure("Steps to converge against the learning rate", "learning rate", "steps to converge", height=380)
    hover = "rate %{x:.4g}<br>%{y:,} steps<extra></extra>"
    chart.add_scatter(
        x=rates,
        y=np.maximum(steps, 1),
        mode="lines",
        line={"color": BLUE, "width": 3},
        hovertemplate=hover,
        showlegend=False,
    )
    chart.add_scatter(
        x=[fastest],
        y=np.maximum(steps[rates == fastest], 1),
        mode="markers",
        hovertemplate=hover,
        marker={"color": GREEN, "size": 11},
        name=f"fastest: {number(fastest, 6)}",
    )
    chart.add_vrect(
        limit,
        3 * limit,
        fillcolor=tinted(ORANGE, 0.2),
        line_width=0,
        label={"text": "diverges"},
        name=f"past the limit: {number(limit, 6)}",
        showlegend=True,
    )
    chart.update_xaxes(type="log", range=np.log10([rates[0], 3 * limit]), dtick=1)
    return chart.update_yaxes(type="log", dtick=1).update_layout(showlegend=True)
