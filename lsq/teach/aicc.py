"""How curves with different numbers of parameters are compared."""

import math


def aicc(rss: float, rows: int, parameters: int) -> float:
    """Up to a constant that is the same for every model of these rows. The scatter counts as a parameter."""
    size = parameters + 1
    if rows <= size + 1:
        return math.inf
    return rows * math.log(max(rss / rows, 1e-300)) + 2 * size + 2 * size * (size + 1) / (rows - size - 1)
