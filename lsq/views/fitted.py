"""The data with lines, bands or squares drawn over it."""

import numpy as np

from lsq.model.problem import Problem
from lsq.solvers.exact import least_squares
from lsq.solvers.result import Fit
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions, bands, weights_at
from lsq.views.sampling import MOST_POINTS, curve_feature, curve_inputs, sample_note, shown_rows
from lsq.views.style import BLUE, DASHES, GREEN, GREY, ORANGE, Figure, figure, tinted

_HOVER = "line %{customdata}<br>%{x}, %{y}<extra></extra>"


def _points(problem: Problem, title: str) -> Figure:
    """The rows against the feature; with several features, just the diagonal for predictions to lie on."""
    rows, feature, target = shown_rows(problem), curve_feature(problem), problem.basis.target
    note, y = sample_note(len(rows), len(problem.y)), target.decode(problem.y[rows])
    if feature is None:
        chart = figure(title, f"actual {target.column.label}", f"predicted {target.column.label}", note, 400)
        ends = [y.min(), y.max()]
        chart.add_scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot"}, name="perfect")
    else:
        chart = figure(title, feature.column, target.column, note, 400)
        x = feature.column.shown(feature.decode(problem.inputs[0][rows]))
        marker = {"color": BLUE, "opacity": 0.75, "size": 7 if len(rows) < 300 else 4}
        lines = problem.rows.lines[rows].tolist()
        chart.add_scatter(x=x, y=y, mode="markers", marker=marker, name="data", customdata=lines, hovertemplate=_HOVER)
    return chart.update_layout(showlegend=True)


def lines_chart(fits: list[Fit], title: str) -> Figure:
    problem = fits[0].problem
    chart = _points(problem, title)
    rows, feature, target = shown_rows(problem), curve_feature(problem), problem.basis.target
    y = target.decode(problem.y[rows])
    inputs = [x[rows] for x in problem.inputs] if feature is None else [curve_inputs(feature)]
    for i, fit in enumerate(fits):
        name, fitted = fit.solver.label, target.decode(fit.predict(inputs))
        colour = (GREY, ORANGE, GREEN)[i] if len(fits) > 1 else ORANGE
        if feature is None:
            marker = {"color": colour, "symbol": ("circle-open", "x-thin-open", "cross-thin-open")[i], "size": 8}
            lines = problem.rows.lines[rows].tolist()
            chart.add_scatter(
                x=y, y=fitted, mode="markers", marker=marker, name=name, customdata=lines, hovertemplate=_HOVER
            )
        else:
            line = {"color": colour, "dash": DASHES[i], "width": 5 if i == 0 and len(fits) > 1 else 2.5}
            chart.add_scatter(
                x=feature.column.shown(feature.decode(inputs[0])), y=fitted, mode="lines", line=line, name=name
            )
    margin = 0.15 * (np.ptp(y) or abs(y[0]) or 1)  # a diverged line must not take over the axis
    return chart.update_yaxes(range=[y.min() - margin, y.max() + margin])


def bands_chart(inference: Inference, new: Predictions | None = None) -> Figure:
    problem = inference.problem
    feature, target = curve_feature(problem), problem.basis.target
    if feature is None:
        return lines_chart([inference.fit], "Predicted against actual")
    has_bands = np.isfinite(inference.white_covariance).all()
    chart = _points(problem, f"The fit and its {inference.level * 100:g}% bands" if has_bands else "The fit")
    inputs = [curve_inputs(feature, new.encoded[0] if new else None)]
    x = feature.column.shown(feature.decode(inputs[0]))
    found = {key: target.decode(y) for key, y in bands(inference, inputs, weights_at(problem, inputs)).items()}
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    for prefix, name, opacity in (("", "prediction band", 0.13), ("mean_", "confidence band", 0.3)):
        if np.isfinite(found[f"{prefix}lower"]).any():
            chart.add_scatter(y=found[f"{prefix}lower"], showlegend=False, **edge)
            chart.add_scatter(
                y=found[f"{prefix}upper"], fill="tonexty", fillcolor=tinted(ORANGE, opacity), name=name, **edge
            )
    chart.add_scatter(x=x, y=found["fit"], mode="lines", line={"color": ORANGE}, name=inference.fit.solver.label)
    if new:
        marker = {"color": GREEN, "symbol": "diamond", "size": 11}
        x, y = new.inputs.iloc[:MOST_POINTS, 0], new.results["fit"][:MOST_POINTS]
        chart.add_scatter(x=x, y=y, mode="markers", marker=marker, name="predictions")
    return chart


def squares_chart(problem: Problem) -> Figure:
    """Each residual as the side of a square, sized in pixels so that it stays square at any width."""
    height, top, bottom = 400, 60, 50
    rows, feature, target = shown_rows(problem, 60), curve_feature(problem), problem.basis.target
    solution, y = least_squares(problem)[0], problem.y[rows]
    fitted = problem.basis.predict(solution, [x[rows] for x in problem.inputs])
    x = fitted if feature is None else problem.inputs[0][rows]
    note = sample_note(len(rows), len(problem.y))
    x_title = f"fitted {target.label}" if feature is None else feature.label
    chart = figure("OLS minimises the area of these squares", x_title, target.label, note, height)
    low, high = min(y.min(), fitted.min()), max(y.max(), fitted.max())
    margin = 0.08 * ((high - low) or abs(low) or 1)
    pixels = (height - top - bottom) / (high - low + 2 * margin)
    style = {
        "type": "rect",
        "xsizemode": "pixel",
        "fillcolor": tinted(ORANGE, 0.18),
        "line": {"width": 1, "color": ORANGE},
    }
    squares = [
        style | {"xanchor": at, "x0": 0, "x1": (on_line - actual) * pixels, "y0": actual, "y1": on_line}
        for at, actual, on_line in zip(x.tolist(), y.tolist(), fitted.tolist(), strict=True)
    ]
    along = np.sort(x) if feature is None else curve_inputs(feature)
    line = along if feature is None else problem.basis.predict(solution, [along])
    chart.add_scatter(x=along, y=line, mode="lines", line={"color": ORANGE}, hoverinfo="skip")
    lines = problem.rows.lines[rows].tolist()
    chart.add_scatter(
        x=x, y=y, mode="markers", marker={"color": BLUE, "size": 7}, customdata=lines, hovertemplate=_HOVER
    )
    chart.update_layout(shapes=squares, margin={"t": top, "b": bottom}, dragmode=False)
    chart.update_xaxes(automargin=False)
    return chart.update_yaxes(range=[low - margin, high + margin], fixedrange=True)
