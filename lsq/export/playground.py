"""The live views as one HTML file. It holds the app's own JavaScript, and runs plain descent itself."""

import base64
import json
import re
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from lsq import views
from lsq.base import InputError
from lsq.export.page import Page, page
from lsq.model.problem import Problem
from lsq.solvers.defaults import default_rate
from lsq.solvers.descent import Descent
from lsq.solvers.space import TOLERANCE
from lsq.teach.sweep import sweep
from lsq.views.packing import Json, pack
from lsq.views.reckoning import MOST_COEFFICIENTS
from lsq.views.scene import Scene
from lsq.wording import listing

_FOLDERS = [Path(views.__file__).with_name(name) for name in ("live", "playground")]


def playground(problem: Problem, descent: Descent, axes: tuple[str, ...] = ()) -> Page:
    if problem.size > MOST_COEFFICIENTS:
        raise InputError(f"A playground takes at most {MOST_COEFFICIENTS} coefficients; this model has {problem.size}.")
    plain = replace(descent, optimizer="plain", batch_size=None, decay=False)
    scenes = [_scene(problem, replace(plain, scale=scale, rate=None), axes) for scale in (False, True)]
    data = {"scenes": scenes, "scale": descent.scale, "rate": plain.rate if plain == descent else None}
    title = f"{problem.model.target} against {listing(problem.model.features)}"
    live, own = (
        {kind: (folder / f"{folder.name}.{kind}").read_text("utf-8") for kind in ("html", "css")} for folder in _FOLDERS
    )
    body = own["html"].replace("<!-- views -->", live["html"]).replace("<!-- title -->", escape(title))
    body += _script("application/json", data, ' id="lsq-data"') + _script("importmap", {"imports": _modules()})
    return page(title, live["css"] + own["css"], f'{body}<script type="module">import "playground/index.js";</script>')


def _script(kind: str, content: Json, attributes: str = "") -> str:
    text = json.dumps(content, allow_nan=False).replace("<", "\\u003c")  # or a name could close the element
    return f'<script type="{kind}"{attributes}>{text}</script>'


def _modules() -> dict[str, str]:
    """A module in a data: address has no folder, so its imports go by names that the import map resolves."""
    modules = {}
    for folder in _FOLDERS:
        for path in sorted(folder.glob("*.js")):
            source = re.sub(r'from "\./', f'from "{folder.name}/', path.read_text("utf-8")).replace(
                'from "../', 'from "'
            )
            modules[f"{folder.name}/{path.name}"] = (
                f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
            )
    return modules


def _scene(problem: Problem, descent: Descent, axes: tuple[str, ...]) -> Json:
    plan = descent.plan(problem)
    scene = Scene.of(replace(descent, steps=0).solve(problem), descent.scale, axes)
    space, identity = plan.objective.space, np.eye(problem.size)
    minima = space.coefficients(np.vstack([plan.objective.optimum, scene.land.others]))
    return {
        "backdrop": scene.backdrop(),
        "slider": scene.zones(sweep(problem, descent)),
        "plan": {
            "rate": default_rate(plan),
            "start": pack(space.coefficients(plan.start)),
            "steps": plan.steps,
            "untilConverged": plan.until_converged,
            "decay": plan.decay,
            "limits": space.limits and pack(space.limits),
            # Each row is what one parameter contributes.
            "toSolution": pack(space.moved(identity)),
            "solutionAtZero": pack(space.solution(0 * plan.start) if problem.is_linear else 0 * plan.start),
            "toCoefficients": pack(space.coefficients(identity)),
            "fromCoefficients": pack([space.from_coefficients(row) for row in identity]),
            "units": pack(scene.land.units),
            "minima": pack(minima),
            "allowed": pack(np.maximum(TOLERANCE * np.abs(minima), space.negligible)),
        },
    }
