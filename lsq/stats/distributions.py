"""These are the few quantiles and tail areas that the statistics need. SciPy is imported only when one is asked for."""

import numpy as np
from numpy.typing import ArrayLike

from lsq.base import Array


def t_quantile(level: ArrayLike, freedom: ArrayLike) -> Array:
    """Return the t within which, on both sides, this share of the distribution lies."""
    from scipy import special

    distinct, places = np.unique(np.asarray(freedom, dtype=float), return_inverse=True)
    return np.asarray(special.stdtrit(distinct, (1 + np.asarray(level)) / 2)[places])


def t_tails(t: ArrayLike, freedom: ArrayLike) -> Array:
    """Return the chance of a t at least this far from zero."""
    from scipy import special

    return np.asarray(2 * special.stdtr(freedom, -np.abs(t)))


def f_tail(f: float, extra: float, freedom: float) -> float:
    """Return the chance of an F at least this large. With infinite freedom, F is χ² for each degree."""
    from scipy import special

    return float(special.chdtrc(extra, extra * f) if freedom == np.inf else special.fdtrc(extra, freedom, f))


def normal_quantile(share: ArrayLike) -> Array:
    """Return the value that this share of a normal distribution lies below."""
    from scipy import special

    return np.asarray(special.ndtri(share))
