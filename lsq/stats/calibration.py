"""From readings of y back to x, wherever the fit only rises or only falls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lsq.base import Array, InputError
from lsq.messages import listing
from lsq.model.model import Model
from lsq.stats.inference import Inference
from lsq.stats.prediction import bands, weights_at

MOST_SAMPLES = 1_000


@dataclass(frozen=True)
class Sample:
    name: str
    readings: tuple[float, ...]
    dilution: float = 1.0  # how many times it was diluted before it was read
    group: str = ""  # its level, if the standards are fitted by a column
    sd: float | None = None  # of one reading, if the standards are weighted by theirs


@dataclass(frozen=True)
class Calibration:
    """In the feature's own units. A value is NaN where none exists; `note` says why."""

    sample: Sample
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    note: str = ""


def why_not(model: Model) -> str:
    if len(model.features) == 1 and model.axis is not None:
        return ""
    return "Calibration needs a model of one numeric feature, with no category, groups or season."


def calibrate(inference: Inference, samples: Sequence[Sample]) -> list[Calibration]:
    """Each interval is every x whose band holds the sample's mean reading. For a line, that is Fieller's."""
    model = inference.model
    if why := why_not(model):
        raise InputError(why)
    if len(samples) > MOST_SAMPLES:
        raise InputError(f"At most {MOST_SAMPLES:,} samples can be calibrated at once.")
    feature = model.features[0]
    beyond = (feature.high - feature.low or 1) * np.geomspace(1e-3, 1e6, 300)
    grid = np.concatenate(
        [feature.low - beyond[::-1], np.linspace(feature.low, feature.high, 1001), feature.high + beyond]
    )
    fitted = inference.fit.predict([grid])
    with np.errstate(invalid="ignore"):
        directions = np.sign(np.diff(np.where(np.isfinite(fitted), fitted, np.nan)))
    turns = [0, *(np.flatnonzero(directions[1:] != directions[:-1]) + 1), len(grid) - 1]
    stretches = [grid[start : end + 1] for start, end in pairwise(turns) if abs(directions[start]) == 1]
    stretches = [x for x in stretches if x[-1] > feature.low and x[0] < feature.high]
    return [_calibrate(inference, sample, stretches) for sample in samples]


def _calibrate(inference: Inference, sample: Sample, stretches: list[Array]) -> Calibration:
    model, fit = inference.model, inference.fit
    feature, readings = model.features[0], np.array(sample.readings, dtype=float)
    if not len(readings) or (model.target.log and readings.min() <= 0):
        return Calibration(sample, note="It needs a reading, above zero if the target is logged.")
    if not stretches:
        return Calibration(sample, note="The fit is flat, so a reading says nothing about x.")
    reading = model.target.encode(readings).mean()
    found = [(x, _crossing(lambda at: fit.predict([at]) - reading, x)) for x in stretches]
    found = [(x, root) for x, root in found if np.isfinite(root)]
    found = [(x, root) for x, root in found if feature.low <= root <= feature.high] or found
    if not found:
        return Calibration(sample, note="The fit never reaches this reading.")
    if len(found) > 1:
        places = listing(feature.column.spelled(float(feature.decode(np.array(root)))) for _, root in found)
        note = f"The fit passes this reading more than once, at {places}. Keep only the rows on one side of its turn."
        return Calibration(sample, note=note)
    [(stretch, estimate)] = found
    weight = weights_at(model, [np.array([estimate])])[0] * len(readings)

    def outside(x: Array) -> Array:
        band = bands(inference, [x], np.full(len(x), weight))
        return np.asarray(np.maximum(band["lower"] - reading, reading - band["upper"]))

    note, bounds = "", [estimate, estimate]
    if fit.why_no_errors:
        note, bounds = f"This run gives no interval, because {fit.why_no_errors}.", [np.nan, np.nan]
    elif np.isnan(outside(np.array([estimate]))[0]):
        note, bounds = "The data gives no estimate of the scatter here, so there is no interval.", [np.nan, np.nan]
    elif inference.variance:
        sides = stretch[stretch < estimate][::-1], stretch[stretch > estimate]
        bounds = [_crossing(outside, np.append(estimate, side)) for side in sides]
        if np.isnan(bounds).all():
            return Calibration(
                sample, note="The fit is too uncertain here to calibrate with: its slope cannot be told from zero."
            )
        if np.isnan(bounds).any():
            note = f"The interval has no {'lower' if np.isnan(bounds[0]) else 'upper'} end: the fit is too flat there."
    if not note and not feature.low <= estimate <= feature.high:
        note = "This is an extrapolation: it lies outside the range of the data."
    estimate, lower, upper = (sample.dilution * feature.decode(np.array([estimate, *bounds]))).tolist()
    return Calibration(sample, estimate, lower, upper, note)


def _crossing(function: Callable[[Array], Array], x: Array) -> float:
    """Where it first changes sign along x, found by looking ever closer. NaN if it does not."""
    for _ in range(9):
        signs = np.sign(function(x))
        changes = np.flatnonzero(signs[1:] * signs[:-1] <= 0)
        if not len(changes):
            return np.nan
        x = np.linspace(x[changes[0]], x[changes[0] + 1], 65)
    return float(x[32])
