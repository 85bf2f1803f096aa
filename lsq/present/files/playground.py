"""The live views as one HTML file. It holds the app's own JavaScript, and runs plain descent itself."""

import base64
import json
import re
from dataclasses import replace
from html import escape

import numpy as np

from lsq.base import WEB, InputError
from lsq.messages import listing
from lsq.model.model import Model
from lsq.present.files.page import Page, page
from lsq.present.live.browser_model import MOST_COEFFICIENTS
from lsq.present.live.packing import Json, pack
from lsq.present.live.scene import Scene
from lsq.solve.descent.automatic import default_rate
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.space import TOLERANCE
from lsq.teach.sweep import sweep

_FOLDERS = [WEB / name for name in ("live", "playground")]


def playground(model: Model, descent: Descent, axes: tuple[str, ...] = ()) -> Page:
    if model.size > MOST_COEFFICIENTS:
        raise InputError(f"A playground takes at most {MOST_COEFFICIENTS} coefficients; this model has {model.size}.")
    plain = replace(descent, optimizer="plain", batch_size=None, decay=False)
    scenes = [_scene(model, replace(plain, scale=scale, rate=None), axes) for scale in (False, True)]
    data = {"scenes": scenes, "scale": descent.scale, "rate": plain.rate if plain == descent else None}
    title = f"{model.spec.target} against {listing(model.spec.features)}"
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


def _scene(model: Model, descent: Descent, axes: tuple[str, ...]) -> Json:
    plan = descent.plan(model)
    scene = Scene.of(replace(descent, steps=0).solve(model), descent.scale, axes)
    space, identity = plan.cost.space, np.eye(model.size)
    minima = space.coefficients(np.vstack([plan.cost.optimum, scene.land.others]))
    return {
        "backdrop": scene.backdrop(),
        "slider": scene.zones(sweep(model, descent)),
        "plan": {
            "rate": default_rate(plan),
            "start": pack(space.coefficients(plan.start)),
            "steps": plan.steps,
            "untilConverged": plan.until_converged,
            "decay": plan.decay,
            "limits": space.limits and pack(space.limits),
            # Each row is what one parameter contributes.
            "toSolution": pack(space.moved(identity)),
            "solutionAtZero": pack(space.solution(0 * plan.start) if model.is_linear else 0 * plan.start),
            "toCoefficients": pack(space.coefficients(identity)),
            "fromCoefficients": pack([space.from_coefficients(row) for row in identity]),
            "units": pack(scene.land.units),
            "minima": pack(minima),
            "allowed": pack(np.maximum(TOLERANCE * np.abs(minima), space.negligible)),
        },
    }
