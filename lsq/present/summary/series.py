"""The rows and the lines of a fit, as every kind of chart draws them."""

from dataclasses import dataclass

import numpy as np

from lsq.base import Array, Indices, Mask
from lsq.model.model import Model
from lsq.model.spec import Weighting
from lsq.model.variable import Variable
from lsq.present.charts.style import LEVELS
from lsq.present.summary.sampling import MOST_POINTS, sample_note, shown_rows
from lsq.stats.test_error import held_out


def axis_of(model: Model) -> Variable | None:
    """None if the fit has to be drawn as predicted against actual."""
    if model.axis is None or (model.category is not None and len(model.levels(model.category)) > len(LEVELS)):
        return None
    return model.features[model.axis]


def levels_of(model: Model) -> dict[int, str]:
    """Those with a colour and a line of their own. Without any, there is one with no name."""
    return model.levels(model.category) if model.category is not None and axis_of(model) else {0: ""}


@dataclass(frozen=True, eq=False)
class Dots:
    """The rows that are shown, and then any that are held out. Values are in the file's units."""

    inputs: list[Array]
    x: Array  # the target again, if there is no axis
    y: Array
    level: Indices  # position among levels_of
    is_held: Mask
    lines: Indices
    rows: Indices  # among those used; the held-out ones have none
    bars: Array | None  # the low and the high end of each one's standard deviation
    note: str


def dots(model: Model, most: int = MOST_POINTS) -> Dots:
    rows, axis, held = shown_rows(model, most), axis_of(model), held_out(model)
    inputs, y, lines = [x[rows] for x in model.inputs], model.y[rows], model.rows.lines[rows]
    sds = model.weights[rows] ** -0.5 if model.weights is not None and model.spec.weighting is Weighting.SD else None
    note = sample_note(len(rows), len(model.y))
    if held:
        some = slice(None, None, len(held.y) // (most // 2) + 1)
        inputs = [np.append(own, other[some]) for own, other in zip(inputs, held.inputs, strict=True)]
        y, lines = np.append(y, held.y[some]), np.append(lines, held.lines[some])
    actual, bars = model.target.decode(y), None
    if sds is not None:
        sds = np.pad(sds, (0, len(y) - len(sds))) * (actual if model.target.log else 1)
        bars = actual + np.outer([-1, 1], sds)
    level = np.zeros(len(y), dtype=int)
    if len(codes := list(levels_of(model))) > 1:
        level = np.searchsorted(codes, inputs[model.category or 0])
    x = axis.decode(inputs[model.axis or 0]) if axis else actual
    return Dots(inputs, x, actual, level, np.arange(len(y)) >= len(rows), lines, rows, bars, note)


def strands(model: Model, also: Array | None = None, geometric: bool = False) -> tuple[Array, list[list[Array]]]:
    """Places along the axis in the file's units, across the data and `also`; and each level's inputs there."""
    position, held = model.axis or 0, held_out(model)
    axis = model.features[position]
    beyond = np.concatenate([[] if also is None else also[np.isfinite(also)], held.inputs[position] if held else []])
    low, high = min(axis.low, beyond.min(initial=np.inf)), max(axis.high, beyond.max(initial=-np.inf))
    margin = 0.03 * (high - low or abs(low) or 1)
    # Many curves have a pole just below zero.
    first = low - margin if model.is_linear or low < 0 else max(low - margin, low / 2)
    x = np.linspace(first, high + margin, 120 if model.is_linear else 500)
    if model.spec.season:
        # A season moves in steps, so the line joins the fitted values at the rows' own times.
        x = model.once("times", lambda: np.unique(model.inputs[position]))
        x = np.union1d(x[:: len(x) // 1500 + 1], beyond[:: len(beyond) // 1500 + 1])
    elif geometric and not axis.log and not axis.is_time:
        above = model.inputs[position][model.inputs[position] > 0]
        x = np.geomspace(above.min(initial=high) / 1.1, high * 1.1, 500)
    return axis.decode(x), [model.along(x, code) for code in levels_of(model)]
