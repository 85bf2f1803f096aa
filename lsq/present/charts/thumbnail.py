"""A small picture of a fit, with no axes and no text."""

import numpy as np

from lsq.base import Array
from lsq.present.charts.style import BLUE, ORANGE
from lsq.present.summary.series import dots, strands
from lsq.solve.fit import Fit

_WIDTH, _HEIGHT = 220, 110


def thumbnail(fit: Fit) -> str:
    shown, (along, each) = dots(fit.model, 200), strands(fit.model)
    across = fit.model.features[fit.model.axis or 0].decode(shown.inputs[fit.model.axis or 0])

    def pixels(x: Array, y: Array) -> list[str]:
        left = 6 + (x - across.min()) / (np.ptp(across) or 1) * (_WIDTH - 12)
        top = np.clip(_HEIGHT - 8 - (y - shown.y.min()) / (np.ptp(shown.y) or 1) * (_HEIGHT - 16), -20, _HEIGHT + 20)
        return [f"{a:.1f} {b:.1f}" for a, b in zip(left, top, strict=True) if np.isfinite(b)]

    points = "".join(f"M{pixel}h0" for pixel in pixels(across, shown.y))
    lines = "".join("M" + "L".join(pixels(along, fit.model.target.decode(fit.predict(inputs)))) for inputs in each)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
        'fill="none" stroke-linecap="round">'
        f'<path d="{points}" stroke="{BLUE}" stroke-width="4" opacity="0.7"/>'
        f'<path d="{lines}" stroke="{ORANGE}" stroke-width="1.8"/></svg>'
    )
