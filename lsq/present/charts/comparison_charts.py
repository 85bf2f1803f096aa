"""The Compare page's still charts, as chart/index.js draws them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lsq.base import Array
from lsq.present.charts.style import BLUE, GREEN, GREY, ORANGE
from lsq.present.live.packing import Json, pack, with_digest
from lsq.present.summary.series import axis_of, dots, strands
from lsq.solve.fit import Fit
from lsq.wording import number


def _series(
    name: str, x: Any, y: Any, colour: str, width: float = 2, dash: Sequence[int] = (), radius: float = 0
) -> Json:
    """With a radius it is points, and otherwise a line."""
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
    """The fits differ in width and dash, so that all show where they agree."""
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
    across, up = (axis.column.label, label) if axis else (f"actual {label}", f"predicted {label}")
    return with_digest(
        {"title": "Their fits", "x": _axis(across, shown.x / unit, kind), "y": _axis(up, shown.y), "series": series}
    )


def rates_chart(rates: Array, steps: Array, fastest: float, limit: float) -> Json:
    steps = np.maximum(steps, 1)
    up = _axis("steps to converge", np.log10([1, *steps[np.isfinite(steps)], 10]), "log")
    series = [
        _series("", rates, steps, BLUE, 3),
        _series(f"fastest: {number(fastest, 6)}", [fastest], steps[rates == fastest], GREEN, 6, radius=3),
        _series(f"diverges past {number(limit, 6)}", [limit] * 2, [1e-3, 1e30], ORANGE, dash=(6, 4)),
    ]
    across = _axis("learning rate", np.log10([rates[0], limit]), "log")
    return with_digest({"title": "Steps to converge", "x": across, "y": up, "series": series})
