import math

import numpy as np
import pytest

from lsq.formula import FormulaError, derive

PLACES = {"intercept": 0, "slope": 1, "b0": 0, "b1": 1, "mass (kg)": 1}
THETA = np.array([0.5, 4.0])


@pytest.mark.parametrize(
    ("text", "name", "value", "gradient"),
    [
        ("g = 4*pi^2/slope", "g", math.pi**2, [0, -(math.pi**2) / 4]),
        ("x at y 0 = -intercept/slope", "x at y 0", -0.125, [-0.25, 0.5 / 16]),
        ("OR = slope*b1*`mass (kg)`", "OR", 64, [0, 48]),
        ("mean(b0, b1)", "mean(b0, b1)", 2.25, [0.5, 0.5]),
        ("c = 3", "c", 3, [0, 0]),
    ],
)
def test_values_and_gradients_by_hand(text, name, value, gradient):
    derived = derive(text, PLACES, THETA)
    assert (derived.name, derived.value) == (name, pytest.approx(value, rel=1e-15))
    np.testing.assert_allclose(derived.gradient, gradient, rtol=1e-15)


def test_an_earlier_value_keeps_its_correlation():
    earlier = [derive("r = b0/b1", PLACES, THETA)]
    np.testing.assert_allclose(derive("back = r*slope", PLACES, THETA, earlier).gradient, [1, 0], atol=1e-16)


def test_what_is_undefined_is_nan():
    assert math.isnan(derive("a = ln(-slope)", PLACES, THETA).value)


@pytest.mark.parametrize(
    ("text", "words"),
    [("g = 1/slop", "Did you mean “slope”"), ("g = 1/tau", "There are “intercept”"), ("b1 = 2*b0", "taken")],
)
def test_refusals(text, words):
    with pytest.raises(FormulaError, match=words):
        derive(text, PLACES, THETA)
