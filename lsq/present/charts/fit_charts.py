"""The data with lines, bands or squares drawn over it."""

from itertools import product

import numpy as np

from lsq.model.model import Model
from lsq.present.charts.style import BLUE, GREEN, GREY, LEVELS, ORANGE, Figure, figure, literal, tinted
from lsq.present.summary.sampling import MOST_POINTS, sample_note, shown_rows
from lsq.present.summary.series import axis_of, dots, levels_of, strands
from lsq.solve.fit import Fit
from lsq.solve.robust import least_squares_solution
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions, bands, weights_at

_HOVER = "line %{customdata}<br>%{x}, %{y}<extra></extra>"


def _points(model: Model, title: str, fit: Fit) -> Figure:
    """The rows against the axis; without one, a fit's predictions against them."""
    shown, axis, target, levels = dots(model), axis_of(model), model.target, levels_of(model)
    if axis:
        chart, x, y = figure(title, axis.column, target.column, shown.note, 400), axis.column.shown(shown.x), shown.y
    else:
        chart = figure(title, f"actual {target.column.label}", f"predicted {target.column.label}", shown.note, 400)
        ends = [shown.y.min(), shown.y.max()]
        chart.add_scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dot"}, name="perfect")
        x, y = shown.y, target.decode(fit.predict(shown.inputs))
    for (i, level), is_held in product(enumerate(levels.values()), (False, True)):
        if (own := (shown.level == i) & (shown.is_held == is_held)).any():
            marker = {"color": LEVELS[i], "opacity": 0.8, "size": 7 if len(y) < 300 else 4}
            bars = None
            if axis and shown.bars is not None and not is_held:
                bars = {"array": (shown.bars[1] - y)[own], "arrayminus": (y - shown.bars[0])[own], "color": LEVELS[i]}
            chart.add_scatter(
                x=x[own],
                y=y[own],
                mode="markers",
                marker=marker | {"symbol": "circle-open" if is_held else "circle"},
                error_y=bars and bars | {"thickness": 1, "width": 2},
                name="held out" if is_held else literal(level) or "data",
                showlegend=not (is_held and i),
                zorder=1,
                customdata=shown.lines[own].tolist(),
                hovertemplate=_HOVER,
            )
    return chart.update_layout(showlegend=True)


def bands_chart(inference: Inference, new: Predictions | None = None) -> Figure:
    model = inference.model
    axis, target = axis_of(model), model.target
    if axis is None:
        return _points(model, "Predicted against actual", inference.fit)
    has_bands = np.isfinite(inference.white_covariance).all()
    chart = _points(
        model, f"The fit and its {inference.level * 100:g}% bands" if has_bands else "The fit", inference.fit
    )
    at = new.encoded[model.axis or 0] if new else None
    places, each = strands(model, at)
    x = axis.column.shown(places)
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    for i, inputs in enumerate(each):
        colour = LEVELS[i] if len(each) > 1 else ORANGE
        found = {key: target.decode(y) for key, y in bands(inference, inputs, weights_at(model, inputs)).items()}
        for prefix, name, opacity in (("", "prediction band", 0.13), ("mean_", "confidence band", 0.3)):
            if np.isfinite(found[f"{prefix}lower"]).any():
                fill = {"fill": "tonexty", "fillcolor": tinted(colour, opacity)}
                chart.add_scatter(y=found[f"{prefix}lower"], showlegend=False, **edge)
                chart.add_scatter(y=found[f"{prefix}upper"], name=name, showlegend=not i, **fill, **edge)
        line = {"color": colour, "width": 1.2 if model.spec.season else 2}
        chart.add_scatter(
            x=x, y=found["fit"], mode="lines", line=line, name=inference.fit.solver.label, showlegend=not i
        )
    if new and at is not None:
        marker = {"color": GREEN, "symbol": "diamond", "size": 11 if len(at) < 20 else 5}
        x, y = axis.column.shown(axis.decode(at[:MOST_POINTS])), new.results["fit"][:MOST_POINTS]
        chart.add_scatter(x=x, y=y, mode="markers", marker=marker, name="predictions", zorder=2)
    return chart


def squares_chart(model: Model) -> Figure:
    """Each residual as the side of a square, sized in pixels so that it stays square at any width."""
    height, top, bottom = 400, 60, 50
    rows, feature, target = (
        shown_rows(model, 60),
        axis_of(model) if len(model.inputs) == 1 else None,
        model.target,
    )
    solution, y = least_squares_solution(model), model.y[rows]
    fitted = model.predict(solution, [x[rows] for x in model.inputs])
    x = fitted if feature is None else model.inputs[0][rows]
    note = sample_note(len(rows), len(model.y))
    x_title = f"fitted {target.label}" if feature is None else feature.label
    chart = figure(
        "Ridge trades these squares for smaller coefficients"
        if model.spec.ridge
        else "Least squares minimises the area of these squares",
        x_title,
        target.label,
        note,
        height,
    )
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
    along = np.sort(x) if feature is None else strands(model)[1][0][0]
    line = along if feature is None else model.predict(solution, [along])
    chart.add_scatter(x=along, y=line, mode="lines", line={"color": ORANGE}, hoverinfo="skip")
    lines = model.rows.lines[rows].tolist()
    chart.add_scatter(
        x=x, y=y, mode="markers", marker={"color": BLUE, "size": 7}, customdata=lines, hovertemplate=_HOVER
    )
    chart.update_layout(shapes=squares, margin={"t": top, "b": bottom}, dragmode=False)
    chart.update_xaxes(automargin=False)
    return chart.update_yaxes(range=[low - margin, high + margin], fixedrange=True)
