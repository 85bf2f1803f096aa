"""These are the Compare page's still charts, as chart/index.js draws them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lsq.base import Array
from lsq.messages import say, say_count
from lsq.present.charts.style import BLUE, GREEN, GREY, ORANGE
from lsq.present.live.packing import Json, pack, with_digest
from lsq.present.summary.series import axis_of, dots, strands
from lsq.solve.descent.rate_limit import limit_text
from lsq.solve.descent.verdict import rough_count
from lsq.solve.fit import Fit
from lsq.teach.best_rate import StepsByRate, rate_text


def _series(
    name: str, x: Any, y: Any, colour: str, width: float = 2, dash: Sequence[int] = (), radius: float = 0
) -> Json:
    """Return a series of points if a radius is given, and otherwise a line."""
    return {
        "name": name,
        "points": pack(np.column_stack([x, y])),
        "colour": colour,
        "width": width,
        "dash": dash,
        "radius": radius,
    }


def _axis(title: str, values: Array, kind: str = "") -> Json:
    low, high = float(values.min()), float(values.max())
    margin = 0.08 * (high - low or abs(low) or 1)
    return {"title": title, "range": [low - margin, high + margin], "type": kind}


def fits_chart(fits: list[Fit]) -> Json:
    """Return the fits over the data, in different widths and dashes so that all show where they agree."""
    model = fits[0].model
    shown, axis, target = dots(model), axis_of(model), model.target
    unit, kind = (1000, "clock" if axis.column.clock_only else "calendar") if axis and axis.is_time else (1, "")
    series = [_series("", shown.x / unit, shown.y, BLUE, width=2.5, radius=1.3)] if axis else []
    for i, (fit, colour, dash) in enumerate(zip(fits, (GREY, ORANGE, GREEN), ((), (9, 6), (2, 5)), strict=False)):
        if axis is None:
            predicted = target.decode(fit.predict(shown.inputs))
            series.append(_series(fit.solver.label, shown.y, predicted, colour, width=1.3, radius=5.5 - 2 * i))
            continue
        x, each = strands(model)
        for level, inputs in enumerate(each):
            y = target.decode(fit.predict(inputs))
            series.append(_series("" if level else fit.solver.label, x / unit, y, colour, 2.5 if i else 6, dash))
    label = target.column.label
    across, up = (
        (axis.column.label, label)
        if axis
        else (say("actual {target}", target=label), say("predicted {target}", target=label))
    )
    return with_digest(
        {
            "title": say("Their fits"),
            "x": _axis(across, shown.x / unit, kind),
            "y": _axis(up, shown.y),
            "series": series,
        }
    )


def rates_chart(found: StepsByRate) -> Json:
    """Return the steps that each rate needs, with the fastest rate and the limit marked."""
    rates, steps = found.rates, np.maximum(found.steps, 1)
    up = _axis(say("steps to converge"), np.log10([1, *steps[np.isfinite(steps)], 10]), "log")
    across = _axis(say("learning rate"), np.log10([rates[0], found.limit]), "log")
    series = [_series("", rates, steps, BLUE, 3)]
    [fewest] = found.steps[rates == found.fastest].tolist()
    if 0 < fewest < np.inf:
        blanks = {"rate": rate_text(found.fastest), "steps": rough_count(fewest)}
        label = say_count(
            "fastest: {rate}, in {steps} step", "fastest: {rate}, in {steps} steps", int(fewest), **blanks
        )
        if fewest >= 1000:
            label = say("fastest: {rate}, in about {steps} steps", **blanks)
        series.append(_series(label, [found.fastest], [fewest], GREEN, 6, radius=3))
    label = say("limit: {rate}", rate=limit_text(found.limit))
    series.append(_series(label, [found.limit] * 2, [1e-3, 1e30], ORANGE, dash=(6, 4)))
    return with_digest({"title": say("Steps to converge"), "x": across, "y": up, "series": series})
