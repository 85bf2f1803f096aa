from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import lsq
from tests.helpers import digits, noisy_frame

SOLVERS = {
    "ols": ({}, 1e-12),
    "sklearn": ({"method": "sklearn"}, 1e-11),
    "rls": ({"method": "rls"}, 1e-11),
    "plain": ({"method": "gd"}, 1e-6),
    "momentum": ({"method": "gd", "optimizer": "momentum"}, 1e-6),
    "adam": ({"method": "gd", "optimizer": "adam"}, 1e-6),
    "huber": ({"method": "gd", "loss": "huber"}, 1e-6),
    "tukey": ({"method": "gd", "loss": "tukey"}, 1e-6),
    "absolute": ({"method": "gd", "loss": "absolute"}, 1e-4),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SOLVERS)
def test_invariants(name, seed):
    keywords, tolerance = SOLVERS[name]
    frame = noisy_frame(seed)

    def solve(data, **more):
        result = lsq.fit(data, "y", ["a", "b"], **keywords, **more)
        assert result.status == "ok", result.notes
        return result.coefficients

    first, a, b = solve(frame)
    assert solve(frame.sample(frac=1, random_state=seed)) == pytest.approx([first, a, b], rel=tolerance)
    assert solve(frame.assign(a=frame.a * 1e6)) == pytest.approx([first, a / 1e6, b], rel=tolerance, abs=0)
    assert solve(frame.assign(b=frame.b + 100)) == pytest.approx([first - 100 * b, a, b], rel=tolerance)
    repeated = frame.loc[frame.index.repeat(frame.w)]
    assert solve(frame, weights="w") == pytest.approx(solve(repeated), rel=tolerance)


def rational_solution(x, y, w, powers):
    """Gauss-Jordan elimination on the normal equations, in exact fractions."""
    rows = [tuple(map(Fraction, row)) for row in zip(x, y, w, strict=True)]
    system = [
        [*(sum(w * x ** (i + j) for x, _, w in rows) for j in powers), sum(w * y * x**i for x, y, w in rows)]
        for i in powers
    ]
    for i in range(len(system)):
        pivot = [value / system[i][i] for value in system[i]]
        system = [
            pivot if k == i else [a - row[i] * b for a, b in zip(row, pivot, strict=True)]
            for k, row in enumerate(system)
        ]
    return [row[-1] for row in system]


@pytest.mark.parametrize("seed", range(30))
def test_ols_against_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    degree, intercept = (15 if seed == 0 else int(rng.integers(1, 9))), seed % 4 != 3
    x = (rng.choice([0, 3, 2000]) + rng.uniform(-5, 5, 30)) * 10.0 ** rng.integers(-6, 7)
    y = rng.normal(size=30) * 10.0 ** rng.integers(-6, 7) + rng.choice([0, 1e6])
    w = rng.uniform(0.1, 10, 30) if seed % 2 else np.ones(30)
    result = lsq.fit(
        pd.DataFrame({"x": x, "w": w, "y": y}), degree=degree, intercept=intercept, weights="w" if seed % 2 else None
    )
    assert digits(result.coefficients, rational_solution(x, y, w, range(not intercept, degree + 1))) >= 14.5


def test_a_large_ill_conditioned_fit_is_still_refined():
    x = np.tile(np.arange(1000.0, 1021), 5000)
    frame = pd.DataFrame({"x": x, "y": 1 + x + x**2 + x**3 + np.repeat([-1, 1] * 2500, 21)})
    assert digits(lsq.fit(frame, degree=3).coefficients, [1, 1, 1, 1]) >= 13


def test_many_blocks_give_the_answer_of_one():
    frame = noisy_frame(0, rows=65_536 * 8 + 2)
    root = np.sqrt(frame.w.to_numpy())
    expected = np.linalg.lstsq(np.c_[np.ones(len(frame)), frame.a, frame.b] * root[:, None], frame.y * root)[0]
    assert lsq.fit(frame, "y", ["a", "b"], weights="w").coefficients == pytest.approx(expected, rel=1e-11)
