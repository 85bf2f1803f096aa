"""The figures to hand in."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from lsq.base import Array, InputError
from lsq.model.equation import filled
from lsq.model.variable import Variable
from lsq.present.charts.style import GREEN, GREY, LEVELS, ORANGE
from lsq.present.files.drawing import render
from lsq.present.live.scene import Scene
from lsq.present.summary.series import Dots, axis_of, dots, levels_of, strands
from lsq.project.presentation import Chart, Presentation
from lsq.solve.fit import Fit, Outcome, Pace
from lsq.stats.inference import Inference
from lsq.stats.prediction import Predictions, bands, weights_at
from lsq.wording import count, number

_MOST_POINTS = 5_000


def figure(
    inference: Inference, style: Presentation, kind: str, new: Predictions | None = None, axes: tuple[str, ...] = ()
) -> bytes:
    """`kind` is svg or png."""

    def draw(canvas: Figure) -> None:
        if style.chart is Chart.FIT:
            _fit(canvas, inference, style, new)
        else:
            _OF_THE_RUN[style.chart](canvas, Scene.of(inference.fit, True, axes))

    return render(draw, kind)


def _fit(canvas: Figure, inference: Inference, style: Presentation, new: Predictions | None) -> None:
    fit, model = inference.fit, inference.model
    shown, axis, target = dots(model, _MOST_POINTS), axis_of(model), model.target
    main, *below = canvas.subplots(
        1 + style.residuals, sharex=True, squeeze=False, height_ratios=[3, 1][: 1 + style.residuals]
    )[:, 0]
    predicted = fit.predict(shown.inputs)
    x, y = (axis.column.shown(shown.x), shown.y) if axis else (shown.y, target.decode(predicted))
    _dots(main, fit, shown, x, y, shown.bars if axis else None)
    if axis:
        _lines(main, inference, style, new, axis)
        labels = axis.column.label, target.column.label
    else:
        main.plot(*[[shown.y.min(), shown.y.max()]] * 2, color=GREY, linestyle=":", label="perfect")
        labels = f"actual {target.column.label}", f"predicted {target.column.label}"
    for panel in below:
        residuals = target.encode(shown.y) - predicted
        _dots(panel, fit, shown, x, residuals, None if shown.bars is None or target.log else shown.bars - predicted)
        panel.axhline(0, color=GREY, linewidth=1)
        panel.set_ylabel(f"residual of {target.name}" if target.log else "residual")
    last, notes = [main, *below][-1], [shown.note]
    last.set_xlabel(textwrap.fill(style.x_label or labels[0], 80))
    main.set_ylabel(textwrap.fill(style.y_label or labels[1], 45))
    if axis and axis.is_time:
        formatter = (
            dates.DateFormatter("%H:%M")
            if axis.column.clock_only
            else dates.ConciseDateFormatter(last.xaxis.get_major_locator())
        )
        last.xaxis.set_major_formatter(formatter)
    elif style.log_x:
        notes.append(_logarithmic(main, "x", shown.x))
    if style.log_y:
        notes.append(_logarithmic(main, "y", y))
    if style.heading:
        canvas.suptitle(textwrap.fill(style.heading, 70), fontsize=14)
    lines = [*(_equations(fit) if style.equation else []), *notes]
    main.set_title("\n".join(textwrap.fill(line, 90) for line in lines if line), fontsize=10, loc="left")
    canvas.legend(*main.get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize=9)


def _equations(fit: Fit) -> list[str]:
    groups = fit.model.groups()
    each = [f"{one.level}: {filled(one.template, (one.combination @ fit.estimates).tolist())}" for one in groups]
    trouble = "" if fit.verdict.outcome is Outcome.MINIMUM else f". {fit.verdict.headline}"
    *others, last = each if 0 < len(each) <= len(LEVELS) else [fit.equation]
    return [*others, f"{last}{';  overall' if others else ', '} R² = {number(fit.r_squared, 4)}{trouble}"]


def _logarithmic(panel: Any, name: str, values: Array) -> str:
    """Returns a note of the rows that it hides."""
    hidden, values = int(np.sum(values <= 0)), values[values > 0]
    if not len(values):
        raise InputError(
            Presentation.advice(f"log_{name}", f"No value of {name} is above zero. Switch the log axis off")
        )
    low, high = values.min(), values.max()
    margin = (high / low) ** 0.06 * 1.05
    panel.set(**{f"{name}scale": "log", f"{name}lim": (low / margin, high * margin)})
    axis = getattr(panel, f"{name}axis")
    axis.set_major_locator(
        ticker.LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else range(1, 10))
    )
    axis.set_major_formatter(lambda value, _: number(value, 3))
    axis.set_minor_formatter(ticker.NullFormatter())
    return f"Not shown on the log axis: {count(hidden, 'row')} with {name} ≤ 0." if hidden else ""


def _dots(panel: Any, fit: Fit, shown: Dots, x: Any, y: Array, bars: Array | None) -> None:
    size = 5 if len(y) < 300 else 2.5
    for i, level in enumerate(levels_of(fit.model).values()):
        used, held = ((shown.level == i) & (shown.is_held == is_held) for is_held in (False, True))
        look = {"marker": "o", "markersize": size, "linestyle": "", "color": LEVELS[i], "zorder": 4}
        # Matplotlib hides a label that starts with an underscore.
        panel.plot(x[used], y[used], label=f" {level or 'data'}", **look)
        if bars is not None:
            panel.errorbar(
                x[used],
                y[used],
                np.abs(bars - y)[:, used],
                fmt="none",
                color=LEVELS[i],
                capsize=2,
                linewidth=1,
                zorder=4,
            )
        if held.any():
            panel.plot(x[held], y[held], markerfacecolor="white", label=None if i else "held out", **look)


def _lines(panel: Any, inference: Inference, style: Presentation, new: Predictions | None, axis: Variable) -> None:
    model, share = inference.model, f"{inference.level * 100:g}%"
    at = new.encoded[model.axis or 0][:_MOST_POINTS] if new else None
    if new and at is not None:
        y = new.results["fit"][:_MOST_POINTS]
        panel.plot(
            axis.column.shown(axis.decode(at)),
            y,
            "D",
            color=GREEN,
            markersize=6 if len(at) < 20 else 2.5,
            label="predictions",
            zorder=5,
        )
    low, high = panel.get_ylim()
    places, each = strands(model, at, geometric=style.log_x)
    x = axis.column.shown(places)
    for i, inputs in enumerate(each):
        colour = LEVELS[i] if len(each) > 1 else ORANGE
        found = {key: model.target.decode(y) for key, y in bands(inference, inputs, weights_at(model, inputs)).items()}
        panel.plot(
            x,
            found["fit"],
            color=colour,
            linewidth=1 if model.spec.season else 2,
            label=None if i else "fit",
            zorder=3,
        )
        for prefix, name, opacity in (("mean_", "confidence", 0.25), ("", "prediction", 0.12)):
            if style.bands and np.isfinite(found[f"{prefix}lower"]).any():
                label = None if i else f"{share} {name} band"
                panel.fill_between(
                    x,
                    found[f"{prefix}lower"],
                    found[f"{prefix}upper"],
                    color=colour,
                    alpha=opacity,
                    linewidth=0,
                    label=label,
                )
    # A wild line or band must not take over the axis.
    panel.set_ylim(np.clip(panel.get_ylim(), low - (high - low) / 2, high + (high - low) / 2))


def _cost(canvas: Figure, scene: Scene) -> None:
    panel, trace, minimum = canvas.subplots(), scene.trace, scene.cost.minimum
    panel.plot(trace.steps, trace.losses, color=ORANGE, marker="o" if len(trace.steps) < 30 else "", label="this run")
    panel.axhline(minimum, color=GREY, linestyle="--", label=f"minimum {number(minimum, 4)}")
    unit = "rows taken in" if scene.fit.solver.pace is Pace.RECURSIVE else "step"
    panel.set(xlabel=unit, ylabel=f"cost ({scene.cost_name})", title=scene.fit.verdict.headline)
    panel.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if trace.losses.max() > 3 * trace.losses[0]:
        panel.set_ylim(0, 3 * trace.losses[0])
    panel.legend()


def _path(scene: Scene) -> Array:
    """Rows of x, y and cost, with gaps where the run is outside the window."""
    land = scene.land
    x, y = land.project(scene.trace.parameters)
    inside = (x >= land.x[0]) & (x <= land.x[-1]) & (y >= land.y[0]) & (y <= land.y[-1])
    return np.where(inside, [x, y, scene.trace.losses], np.nan)


def _mark(panel: Any, scene: Scene, dimensions: int) -> None:
    land, cost, path = scene.land, scene.cost, _path(scene)[:dimensions]
    if path.shape[1] > 1:
        panel.plot(*path, color=ORANGE, marker="o", markersize=2.5, linewidth=1.3, label="path", zorder=5)
        panel.plot(*path[:, :1], "o", color="black", markerfacecolor="white", label="start", zorder=6)
    for name, points, face in (("optimum", cost.optimum[None], "black"), ("other minima", land.others, "white")):
        if len(points):
            place = [*land.project(points), cost.value(points)][:dimensions]
            panel.plot(*place, "*", color="black", markerfacecolor=face, markersize=12, label=name, zorder=7)
    panel.set(xlabel=land.titles[0], ylabel=land.titles[1], xlim=land.x[[0, -1]], ylim=land.y[[0, -1]])
    panel.set_title(land.note, fontsize=10, loc="left")
    panel.figure.legend(loc="outside lower center", ncols=4)


def _map(canvas: Figure, scene: Scene) -> None:
    panel, land = canvas.subplots(), scene.land
    panel.contourf(land.x, land.y, land.relief, np.linspace(0, 1.01, 15), cmap="Blues_r", vmin=-0.8)
    _mark(panel, scene, 2)


def _surface(canvas: Figure, scene: Scene) -> None:
    panel, land = canvas.add_subplot(projection="3d", computed_zorder=False), scene.land
    heights = np.where(land.cost <= land.ceiling, land.cost, np.nan)
    panel.plot_surface(
        *np.meshgrid(land.x, land.y), heights, rcount=40, ccount=40, cmap="Blues_r", vmin=-land.ceiling, linewidth=0
    )
    _mark(panel, scene, 3)
    panel.set(zlabel="cost", zlim=(np.nanmin(heights), max(land.ceiling, scene.trace.losses[0])))
    panel.set_box_aspect(None, zoom=0.9)


_OF_THE_RUN = {Chart.COST: _cost, Chart.MAP: _map, Chart.SURFACE: _surface}
