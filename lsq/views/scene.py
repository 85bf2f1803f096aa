"""What the browser needs to draw a fit. Its size does not depend on the number of rows."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.solvers.curve_space import space_for
from lsq.solvers.defaults import default_start
from lsq.solvers.objective import Objective
from lsq.solvers.plan import kept_steps
from lsq.solvers.result import Fit, Outcome, Pace, Trace, Verdict
from lsq.solvers.robust import least_squares_solution
from lsq.teach.landscape import Landscape, chosen_axes, landscape, parameter_names
from lsq.teach.sweep import Sweep
from lsq.views.markup import r_squared_label
from lsq.views.packing import Json, pack, with_digest
from lsq.views.plotted import axis_of, dots, levels_of, strands
from lsq.views.reckoning import model_view, rows_for
from lsq.views.sampling import MOST_POINTS
from lsq.views.style import LEVELS

_EQUATION_TERMS = 6
_MOST_PARAMETERS = 30  # that a formula can have
_MOST_CELLS = 40_000  # in any one matrix that is sent
_TONES = {
    Outcome.MINIMUM: "good",
    Outcome.LOOSE: "warning",
    Outcome.LOCAL_MINIMUM: "warning",
    Outcome.NEAR: "note",
    Outcome.PLATEAU: "warning",
    Outcome.SHORT: "warning",
    Outcome.DIVERGED: "error",
    Outcome.PREVIEW: "note",
}


def map_view(land: Landscape, objective: Objective) -> Json:
    space = objective.space
    is_scaled = space.scaled and objective.problem.is_linear
    return with_digest(
        {
            "x": pack(land.x),
            "y": pack(land.y),
            "cost": pack(land.cost),
            "relief": pack(land.relief),
            "ceiling": land.ceiling,
            "titles": land.titles,
            "optimum": [*map(float, land.project(objective.optimum)), objective.minimum],
            "others": np.column_stack([*land.project(land.others), objective.cost(land.others)]).tolist(),
            "note": ", ".join(filter(None, ["scaled" if space.scaled else "unscaled", land.note])),
            "isConvex": objective.is_convex,
            "isScaled": is_scaled,
            "axes": land.axes,
            "names": [parameter_names(objective.problem)[axis] for axis in land.axes if axis is not None],
        }
    )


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
            objective = Objective(space_for(problem, problem.is_linear and (fit.trace is not None or scaled)))
            answer = objective.space.from_solution(fit.solution[None])
            trace = fit.trace or Trace(np.zeros(1, dtype=int), answer, objective.cost(answer))
            if problem.is_linear:
                frame, extra = trace.parameters[len(trace.steps) // 20 :] if fit.trace else answer * 0, answer
            else:
                frame, extra = default_start(objective)[None], trace.parameters[:1]
        return cls(fit, objective, landscape(objective, chosen_axes(problem, axes), frame, extra), trace)

    @property
    def _shown_terms(self) -> int:
        return _EQUATION_TERMS if self.fit.problem.is_linear else _MOST_PARAMETERS

    def _slice(self) -> Json:
        """The solution and the coefficients at the map's optimum, and their change along each of its axes."""
        space, centre, moves = self.objective.space, self.objective.optimum, np.zeros((2, self.fit.problem.size))
        for move, axis in zip(moves, self.land.axes, strict=True):
            if axis is not None:
                move[axis] = 1 / self.land.units[axis]
        return {
            "solution": pack(np.vstack([space.solution(centre), space.moved(moves)])),
            "coefficients": pack(space.coefficients(np.vstack([centre, moves]))),
        }

    @property
    def cost_name(self) -> str:
        loss, problem = self.objective.loss, self.fit.problem
        name = "mean squared error" if loss.quadratic else f"mean {loss.label} error"
        parts = [f"half the {name}" if self.objective.multiplier < 1 else name]
        parts += [] if problem.weights is None else ["weighted"]
        return ", ".join([*parts, "plus the ridge"] if problem.model.ridge else parts)

    def backdrop(self) -> Json:
        """The parts that no change of rate moves."""
        problem, objective = self.fit.problem, self.objective
        return {
            "template": problem.template(_EQUATION_TERMS),
            "rSquaredLabel": r_squared_label(problem.model.intercept),
            "counts": [("rows used", len(problem.y)), *problem.rows.counts.items()],
            "kind": self.fit.solver.pace,
            "takesStart": self.fit.plan is not None or not problem.is_linear,
            "slice": self._slice(),
            "costName": self.cost_name,
            "minimum": objective.minimum,
            "model": model_view(objective),
            "data": with_digest(self._data_view()),
            "map": map_view(self.land, objective),
        }

    def _data_view(self) -> Json:
        """The browser computes a run's line, or its predictions, from `rows` and the run's solution."""
        problem = self.fit.problem
        axis, target = axis_of(problem), problem.target
        shown = dots(problem, MOST_POINTS if axis else min(600, _MOST_CELLS // problem.size))
        has_rows = axis is None or len(shown.y) * problem.size <= _MOST_CELLS
        unit = 1000 if axis and axis.is_time else 1  # the browser counts milliseconds
        view = {
            "x": pack(shown.x / unit),
            "y": pack(shown.y),
            "level": pack(shown.level),
            "used": len(shown.rows),
            "lines": pack(shown.lines),
            "arrival": pack(shown.rows + 1),
            "bars": None if shown.bars is None or axis is None else pack(shown.bars),
            "levels": list(zip(levels_of(problem).values(), LEVELS, strict=False)),
            "note": shown.note,
            "rows": pack(rows_for(problem, shown.inputs)) if has_rows else None,
            "leastSquares": None if self.objective.loss.quadratic else pack(least_squares_solution(problem)),
        }
        if axis is None:
            return view | {
                "along": None,
                "titles": [f"actual {target.column.label}", f"predicted {target.column.label}"],
            }
        along, each = strands(problem)
        return view | {
            "dates": axis.is_time and ("clock" if axis.column.clock_only else "calendar"),
            "along": pack(along / unit),
            "strands": [pack(rows_for(problem, inputs)) for inputs in each],
            "titles": [axis.column.label, target.column.label],
        }

    def run(self, errors: Array | None = None) -> Json:
        """The current run, with every frame that playback shows. `errors` are those of its last."""
        last = len(self.trace.steps) - 1
        whole = int(np.clip(_MOST_CELLS // (2 * self.fit.problem.size), 20, 250))
        kept = (
            kept_steps(last, whole)
            if self.fit.solver.pace is Pace.DESCENT
            else np.unique(np.linspace(0, last, 2 * whole).astype(int))
        )
        trace = Trace(self.trace.steps[kept], self.trace.parameters[kept], self.trace.losses[kept])
        run = with_digest(self._run(trace, trace.parameters, self.fit.verdict, self.fit.rate))
        run["errors"] = None if errors is None else pack(errors[: self._shown_terms])
        return run

    def slider(self, swept: Sweep) -> Json:
        runs = []
        for rate, trace, verdict in zip(swept.rates.tolist(), swept.traces, swept.verdicts, strict=True):
            shown = int(np.searchsorted(trace.steps, swept.horizon, side="right")) - 1
            runs.append(self._run(trace, trace.parameters[shown, None], verdict, rate) | {"cursor": shown})
        return self.zones(swept) | {"runs": runs}

    @staticmethod
    def zones(swept: Sweep) -> Json:
        return {
            "rates": swept.rates.tolist(),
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
        if problem.is_linear:
            coefficients = np.where(np.abs(coefficients) < space.negligible, 0, coefficients)
        return {
            "rate": rate,
            "steps": pack(trace.steps),
            "path": pack(np.column_stack([*self.land.project(trace.parameters), trace.losses])),
            "solutions": pack(solutions),
            "coefficients": pack(coefficients[:, : self._shown_terms]),
            "rSquared": pack(problem.r_squared(solutions)),
            "status": verdict.status,
            "headline": verdict.headline,
            "detail": verdict.detail,
            "tone": _TONES[verdict.outcome],
        }
