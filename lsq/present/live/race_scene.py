"""What the browser needs to play a race."""

import numpy as np

from lsq.model.model import Model
from lsq.present.charts.style import SERIES
from lsq.present.live.packing import Json, pack, with_digest
from lsq.present.live.scene import map_view
from lsq.solve.descent.plan import kept_steps
from lsq.teach.landscape import chosen_axes, landscape
from lsq.teach.race import Runner
from lsq.wording import number


def race_scene(model: Model, runners: list[Runner], axes: tuple[str, ...], passes: int) -> Json:
    """Each run has a map of its own, since on a round bowl they would all lie on one line."""
    maps: dict[bool, Json] = {}
    runs = []
    for runner, colour in zip(runners, SERIES, strict=False):
        (plan, trace), scaled = runner.fit.descent, runner.settings.scale
        land = landscape(plan.cost, chosen_axes(model, axes), plan.start[None], plan.start[None])
        maps[scaled] = maps.get(scaled) or map_view(land, plan.cost)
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
    return with_digest({"maps": list(maps.values()), "runs": runs, "passes": passes, "minimum": plan.cost.minimum})
