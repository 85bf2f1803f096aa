"""Each test holds a sentence or a statistic to what was really computed."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import lsq
from lsq.stats.test_error import errors_by_rows, held_table
from tests.app.pages import Markup, Shown, loaded
from tests.helpers import fit_of, noisy_frame, plants, sales, summary_of


def test_the_groups_tests_use_robust_errors_when_asked():
    oracle = smf.ols("height ~ dose * site", plants()).fit(cov_type="HC3", use_t=True)
    slopes = oracle.f_test(np.eye(6)[4:])
    found = lsq.fit(plants(), "height", "dose", by="site", robust_errors=True, pooled=True).group_tests["slopes"]
    assert (found["f"], found["p"]) == pytest.approx((slopes.fvalue, slopes.pvalue))


def test_levels_that_add_up_to_a_constant_get_the_centred_r_squared():
    frame = pd.DataFrame({"g": list("abc") * 10, "y": 100 + np.random.default_rng(0).normal(size=30)})
    result = lsq.fit(frame, "y", "g", intercept=False)
    assert result.r_squared == pytest.approx(smf.ols("y ~ g", frame).fit().rsquared)
    assert not any("uncentred" in note for note in result.notes)


def test_what_inseparable_parameters_determine_together_has_its_error():
    x = np.linspace(0, 2, 15)
    y = 3 * np.exp(0.8 * x) + np.random.default_rng(0).normal(0, 0.2, 15)
    plain = lsq.fit(x, y, curve="m*exp(r*x)")
    [derived] = lsq.fit(x, y, curve="k*exp(r*x + c)", derive="k*exp(c)").derived
    assert (derived["value"], derived["std_error"]) == pytest.approx((plain.params["m"], plain.std_errors[0]), 1e-5)


def test_recursive_least_squares_with_ridge_is_not_called_ols():
    def verdict(**keywords):
        return fit_of(lsq.fit(noisy_frame(0), "y", ["a", "b"], method="rls", **keywords)).verdict.text

    assert "OLS" in verdict()
    assert "ridge" in verdict(ridge=5) and "the OLS answer" not in verdict(ridge=5)


def test_extrapolation_is_judged_on_the_rows_own_group():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 11, 12, 13, 14], "g": list("aaaabbbb"), "y": [1, 2, 4, 4, 9, 7, 6, 6]})
    new = pd.DataFrame({"x": [12, 12], "g": ["a", "b"]})
    outside, inside = lsq.fit(frame, "y", "x", by="g", predict=new).predictions
    assert "xtrapolat" in outside["note"]
    assert inside["note"] is None


def test_held_out_rows_are_counted_alike_everywhere():
    frame = noisy_frame(0, 47)
    result = lsq.fit(frame, "y", "a", holdout=0.25)
    state = loaded(frame, target="y", features=["a"], holdout=0.25, method="ols")
    texts = [str(result), Markup(result.report()).text, *(Shown(state, page).text for page in ("fit", "diagnose"))]
    counts = [int(count) for text in texts for count in re.findall(r"(\d+) held-out rows", text)]
    assert len(counts) >= 4
    assert set(counts) == {47 - result.rows_used}


def test_the_report_shows_every_coefficient_and_no_false_perfect_fit():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 10))
    result = lsq.fit(features, features @ np.arange(1, 11) + rng.normal(0, 0.05, 60))
    report = Markup(result.report())
    assert [row["term"] for row in report.table("estimate")] == result.terms
    assert float(report.table("R²")[0]["R²"]) == pytest.approx(result.r_squared, abs=1e-6)
    assert result.r_squared > 0.99999


def test_a_forecast_says_when_its_band_missed_the_latest_rows():
    steady = sales().assign(sales=100 + np.arange(60) + np.random.default_rng(0).normal(0, 2, 60))
    broken = steady.assign(sales=steady.sales + np.where(np.arange(60) >= 50, 60, 0))
    held, missed = (" ".join(lsq.fit(frame, forecast="1 year").notes) for frame in (steady, broken))
    assert "Fitted without the latest" in held and "missed the latest" not in held
    assert "The band missed the latest rows" in missed
    # Of the latest 13 rows, which span a leap year, only the first 3 come before the jump.
    assert "without the latest 13 rows, the same model had 3 of them inside" in missed


def test_the_error_by_rows_starts_at_the_fewest_that_can_be_fitted():
    model = summary_of(lsq.fit(noisy_frame(0, 15), "y", "a", holdout=0.2)).model
    assert list(errors_by_rows(model, held_table(model)).value) == list(range(2, 13))


def test_steps_limit_levenberg_marquardt():
    x = np.arange(12.0)
    short = lsq.fit(x, 5 * np.exp(-x / 3), curve="decay", start=[1, 30], steps=2)
    assert (short.status, short.trace.steps[-1]) == ("not_converged", 2)


def test_a_curve_with_a_pole_between_the_rows_says_so():
    x = np.arange(1.0, 8)
    wild, clean = (lsq.fit(x, 10 * x / (3 + x) * np.where(x == 3, k, 1), curve="michaelis-menten") for k in (10, 1.1))
    place = re.search(r"goes to infinity between the rows, at “x1?” = ([\d.]*\d)", wild.notes[0])
    assert float(place[1]) == pytest.approx(-wild.params["Km"])
    assert "infinity" not in clean.notes[0]
