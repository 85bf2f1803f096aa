"""What the browser needs to draw a fit. Its size does not depend on the number of rows."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsq.base import Array
from lsq.data.table import Kind
from lsq.solvers.coordinates import Coordinates
from lsq.solvers.defaults import default_start
from lsq.solvers.objective import Objective
from lsq.solvers.plan import kept_steps
from lsq.solvers.result import Fit, Outcome, Pace, Trace, Verdict
from lsq.teach.fixes import Fix
from lsq.teach.landscape import Landscape, chosen_axes, landscape
from lsq.teach.sweep import Sweep
from lsq.views.markup import r_squared_label
from lsq.views.sampling import MOST_POINTS, curve_feature, curve_inputs, sample_note, shown_rows
from lsq.views.style import literal

_EQUATION_TERMS = 6
_MOST_CELLS = 40_000  # in any one matrix that is sent
Json = dict[str, Any]
_TONES = {
    Outcome.MINIMUM: "good",
    Outcome.LOCAL_MINIMUM: "warning",
    Outcome.NEAR: "note",
    Outcome.PLATEAU: "warning",
    Outcome.SHORT: "warning",
    Outcome.DIVERGED: "error",
    Outcome.PREVIEW: "note",
}


def pack(values: Any) -> Json:
    """Raw float64, which is quicker than JSON numbers and carries NaN."""
    array = np.ascontiguousarray(values, dtype="<f8")
    return {"floats": base64.b64encode(array.tobytes()).decode(), "width": array.shape[1] if array.ndim > 1 else 0}


def _with_digest(part: Json) -> Json:
    """The browser redraws a Plotly chart, or rewinds the player, only when a digest changes."""
    return part | {"digest": hashlib.sha256(json.dumps(part).encode()).hexdigest()}


@dataclass(frozen=True, eq=False)
class Scene:
    fit: Fit
    objective: Objective
    land: Landscape
    trace: Trace  # a direct method's is its answer alone

    @classmethod
    def of(cls, fit: Fit, scaled: bool, axes: tuple[str, ...]) -> "Scene":
        """`scaled` is for the map of a direct method, which runs in no coordinates of its own."""
        problem = fit.problem
        if fit.plan:
            objective, trace = fit.plan.objective, fit.descent[1]
            # The window comes from the default start, so that it holds still when the user clicks another.
            frame = default_start(objective)[None]
            frame = frame if objective.loss.quadratic else np.vstack([frame, objective.space.least_squares])
            extra = trace.parameters[:1]
        else:
            objective = Objective(Coordinates(problem, scaled=fit.trace is not None or scaled))
            answer = objective.space.from_solution(fit.solution[None])
            trace = fit.trace or Trace(np.zeros(1, dtype=int), answer, objective.cost(answer))
            frame = trace.parameters[len(trace.steps) // 20 :] if fit.trace else answer * 0
            extra = answer
        return cls(fit, objective, landscape(objective, chosen_axes(problem, axes), frame, extra), trace)

    def _starts(self) -> Array:
        """The start in the file's units if it moves to the map's origin, and its change along each axis."""
        origin, moves = self.trace.parameters[0].copy(), np.zeros((2, self.fit.problem.size))
        for move, axis in zip(moves, self.land.axes, strict=True):
            if axis is not None:
                origin[axis], move[axis] = 0, 1
        return self.objective.space.coefficients(np.vstack([origin, moves]))

    def backdrop(self) -> Json:
        """The parts that no change of rate moves."""
        problem, land, objective = self.fit.problem, self.land, self.objective
        basis = problem.basis
        loss = "mean squared error" if objective.loss.quadratic else f"mean {objective.loss.label} loss"
        loss = f"half the {loss}" if objective.multiplier < 1 else loss
        return {
            "target": basis.target.name,
            "terms": [term.name if term.power else "" for term in basis.terms[:_EQUATION_TERMS]],
            "moreTerms": max(problem.size - _EQUATION_TERMS, 0),
            "rSquaredLabel": r_squared_label(basis.intercept),
            "rows": len(problem.y),
            "leftOut": problem.rows.left_out_count,
            "kind": self.fit.solver.pace,
            "starts": pack(self._starts()),
            "lossName": loss if problem.weights is None else f"{loss}, weighted",
            "minimum": objective.minimum,
            "data": _with_digest(self._data_view()),
            "map": _with_digest(
                {
                    "x": pack(land.x),
                    "y": pack(land.y),
                    "cost": pack(land.cost),
                    "relief": pack(land.relief),
                    "titles": [literal(title) for title in land.titles],
                    "optimum": [float(value) for value in land.project(objective.optimum)],
                    "note": ", ".join(filter(None, ["scaled" if objective.space.scaled else "unscaled", land.note])),
                    "coordinates": [objective.space.scaled, *land.axes],
                }
            ),
        }

    def _data_view(self) -> Json:
        """The browser multiplies `design` by a run's solution to get its line, or its predictions."""
        problem = self.fit.problem
        feature, target = curve_feature(problem), problem.basis.target
        rows = shown_rows(problem, MOST_POINTS if feature else min(600, _MOST_CELLS // problem.size))
        view = {
            "y": pack(target.decode(problem.y[rows])),
            "arrival": pack(rows + 1),
            "level": target.centre,
            "logged": target.log,
            "note": sample_note(len(rows), len(problem.y)),
            "design": pack(problem.design(rows)) if feature is None or len(rows) <= 60 else None,
            "ols": None
            if self.objective.loss.quadratic
            else pack(self.objective.space.solution(self.objective.space.least_squares)),
        }
        if feature is None:
            titles = [f"actual {target.column.label}", f"predicted {target.column.label}"]
            return view | {"x": view["y"], "curve": None, "titles": list(map(literal, titles))}
        along, is_date = curve_inputs(feature), feature.column.kind is Kind.DATE
        unit = 1000 if is_date else 1  # the browser counts milliseconds
        return view | {
            "x": pack(feature.decode(problem.inputs[0][rows]) / unit),
            "dates": is_date and ("clock" if feature.column.clock_only else "calendar"),
            "curve": {"x": pack(feature.decode(along) / unit), "design": pack(problem.basis.design([along]))},
            "titles": [literal(feature.column.label), literal(target.column.label)],
        }

    def run(self, fix: Fix | None) -> Json:
        """The current run, with every frame that playback shows."""
        last = len(self.trace.steps) - 1
        whole = int(np.clip(_MOST_CELLS // (2 * self.fit.problem.size), 20, 250))
        kept = (
            kept_steps(last, whole)
            if self.fit.solver.pace is Pace.DESCENT
            else np.unique(np.linspace(0, last, 2 * whole).astype(int))
        )
        trace = Trace(self.trace.steps[kept], self.trace.parameters[kept], self.trace.losses[kept])
        run = _with_digest(self._run(trace, trace.parameters, self.fit.verdict, self.fit.rate))
        return run | {"fix": fix and {"label": fix.label, "changes": fix.changes}}

    def slider(self, swept: Sweep) -> Json:
        runs = []
        for rate, trace, verdict in zip(swept.rates.tolist(), swept.traces, swept.verdicts, strict=True):
            shown = int(np.searchsorted(trace.steps, swept.horizon, side="right")) - 1
            runs.append(self._run(trace, trace.parameters[shown, None], verdict, rate) | {"cursor": shown})
        return {
            "runs": runs,
            "horizon": swept.horizon,
            "zones": swept.zones,
            "borders": swept.borders,
            "best": swept.best,
            "isFastest": swept.is_fastest,
            "limit": swept.limit,
        }

    def _run(self, trace: Trace, frames: Array, verdict: Verdict, rate: float | None) -> Json:
        """`frames` are those of the trace's parameters that the line and the equation can show."""
        space, problem = self.objective.space, self.fit.problem
        solutions, coefficients = space.solution(frames), space.coefficients(frames)
        coefficients = np.where(np.abs(coefficients) < space.negligible, 0, coefficients)
        return {
            "rate": rate,
            "steps": pack(trace.steps),
            "path": pack(np.column_stack([*self.land.project(trace.parameters), trace.losses])),
            "solutions": pack(solutions),
            "coefficients": pack(coefficients[:, :_EQUATION_TERMS]),
            "rSquared": pack(problem.r_squared(solutions)),
            "mse": pack(problem.mean_square(solutions, weighted=False)),
            "status": verdict.status,
            "headline": verdict.headline,
            "detail": verdict.detail,
            "tone": _TONES[verdict.outcome],
        }
