"""What the browser needs to play a race, and the cost of each rate."""

import numpy as np

from lsq.base import Array
from lsq.model.problem import Problem
from lsq.solvers.plan import kept_steps
from lsq.teach.landscape import chosen_axes, landscape
from lsq.teach.race import Runner
from lsq.views.packing import Json, pack, with_digest
from lsq.views.scene import map_view
from lsq.views.style import BLUE, GREEN, ORANGE, SERIES, Figure, figure, tinted
from lsq.wording import number


def race_scene(problem: Problem, runners: list[Runner], axes: tuple[str, ...], passes: int) -> Json:
    """Each run has a map of its own, since on a round bowl they would all lie on one line."""
    maps: dict[bool, Json] = {}
    runs = []
    for runner, colour in zip(runners, SERIES, strict=False):
        (plan, trace), scaled = runner.fit.descent, runner.settings.scale
        land = landscape(plan.objective, chosen_axes(problem, axes), plan.start[None], plan.start[None])
        maps[scaled] = maps.get(scaled) or map_view(land, plan.objective)
        kept = kept_steps(len(trace.steps) - 1, 400)
        runs.append(
            {
                "name": runner.name,
                "colour": colour,
                "caption": f"rate {number(runner.fit.rate, 7)}",
                "map": list(maps).index(scaled),
                "passes": pack(runner.passes[kept]),
                "path": pack(np.column_stack([*land.project(trace.parameters[kept]), trace.losses[kept]])),
                "status": runner.fit.status,
            }
        )
    return with_digest({"maps": list(maps.values()), "runs": runs, "passes": passes, "minimum": plan.objective.minimum})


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
