"""AICc compares curves that have different numbers of parameters."""

import math


def aicc(rss: float, rows: int, parameters: int) -> float:
    """Return AICc, up to a constant that all models of these rows share. The scatter counts as a parameter."""
    size = parameters + 1
    if rows <= size + 1:
        return math.inf
    return rows * math.log(max(rss / rows, 1e-300)) + 2 * size + 2 * size * (size + 1) / (rows - size - 1)
