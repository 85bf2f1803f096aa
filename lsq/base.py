"""What every layer shares: array types, the error for bad input, and the limits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

MEGABYTE = 2**20
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_COLUMNS = 2_000
MAX_TERMS = 500
MAX_DESIGN_CELLS = 200_000_000
MAX_STEPS = 1_000_000
MAX_DEGREE = 15


class InputError(ValueError):
    """Bad input. The message is one line, written for the user."""
