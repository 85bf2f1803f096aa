"""Many rows are factorised by Cholesky's method or by QR. Whole numbers give the exact answer that both must reach."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import lsq
from tests.helpers import digits

ROWS = 40_000


def exact_fit(frame):
    """Return the coefficients and their standard errors, from the normal equations in fractions."""
    columns = [np.ones(ROWS, object), *(frame[name].to_numpy().astype(object) for name in ("a", "b", "y"))]
    weights = frame.w.to_numpy().astype(object)
    swept = np.array([[Fraction(int(u @ (weights * v))) for v in columns] for u in columns])
    for k in range(3):
        pivot, row = swept[k, k], swept[k].copy()
        swept -= np.outer(row, row) / pivot
        swept[k] = swept[:, k] = row / pivot
        swept[k, k] = -1 / pivot
    return swept[:3, 3], [float(-swept[k, k] * swept[3, 3] / (ROWS - 3)) ** 0.5 for k in range(3)]


@pytest.mark.parametrize("heaviest", [1, 1000])
@pytest.mark.parametrize("noise", [10**7, 10**3], ids=["a loose fit", "R² of 0.9999999"])
@pytest.mark.parametrize("apart", [10**6, 10**5, 10**2], ids=["unlike", "alike", "nearly the same"])
def test_the_digits_do_not_depend_on_the_route(apart, noise, heaviest):
    rng = np.random.default_rng(0)
    a = 10**7 + rng.integers(10**6, size=ROWS)
    b = a + rng.integers(apart, size=ROWS)
    y = 10**8 + 3 * a + 5 * b + rng.integers(noise, size=ROWS)
    frame = pd.DataFrame({"a": a, "b": b, "y": y, "w": 1 + rng.integers(heaviest, size=ROWS)})
    coefficients, errors = exact_fit(frame)
    result = lsq.fit(frame, "y", ["a", "b"], weights="w")
    for found, exact, error in zip(result.coefficients, coefficients, errors, strict=True):
        assert found == pytest.approx(float(exact), rel=1e-12, abs=1e-9 * error)
    assert digits(result.std_errors, errors) >= 12


def test_a_likeness_that_a_sample_misses_is_still_found():
    """A few huge rows, none of them sampled, make two columns all but the same."""
    rng = np.random.default_rng(0)
    a, b, y = rng.integers(1000, size=(3, ROWS))
    a[1:4] = b[1:4] = [10**10, -(10**10), 10**10]
    frame = pd.DataFrame({"a": a, "b": b, "y": y + a + b, "w": 1})
    result, (coefficients, errors) = lsq.fit(frame, "y", ["a", "b"]), exact_fit(frame)
    assert digits(result.coefficients, coefficients) >= 12
    assert digits(result.std_errors, errors) >= 9


def test_a_perfect_fit_has_no_error_and_a_copy_is_redundant():
    a = np.random.default_rng(0).uniform(size=ROWS)
    frame = pd.DataFrame({"a": a, "copy": a, "y": 1 + 2 * a})
    assert lsq.fit(frame, "y", "a").mse == 0
    assert list(lsq.fit(frame, "y", ["a", "copy"]).coefficients) == [pytest.approx(1), pytest.approx(2), None]
