"""Computed columns, filters and ranges of lines."""

import numpy as np
import pandas as pd
import pytest

import lsq
from tests.helpers import fit_json, fit_text, plants, summary_of

PENDULUM = "L,T1,T2,T3\n0.2,0.90,0.91,0.89\n0.4,1.27,1.26,1.28\n0.6,1.55,1.56,1.54\n0.8,,,\n1.0,2.00,2.01,2.02\n"


def test_a_computed_column_is_fitted_and_a_row_without_a_value_says_why(tmp_path):
    (tmp_path / "p.csv").write_text(PENDULUM)
    result = fit_json(tmp_path / "p.csv", "--column", "S = mean(T1, T2, T3)^2", "--x=L", "--derive", "g = 4*pi^2/slope")
    slope, intercept = np.polyfit([0.2, 0.4, 0.6, 1], np.square([0.9, 1.27, 1.55, 2.01]), 1)
    assert result["coefficients"] == pytest.approx([intercept, slope])
    assert "line 5 (“S” has no value, because “T1” is empty)" in result["notes"][0]
    [g] = result["derived"]
    margin = 4.30265273 * g["std_error"]  # Student's t on two degrees of freedom
    assert g == {
        "lower": pytest.approx(g["value"] - margin),
        "upper": pytest.approx(g["value"] + margin),
        "name": "g",
        "value": pytest.approx(4 * np.pi**2 / slope),
        "std_error": pytest.approx(g["value"] * result["std_errors"][1] / slope),
    }


def test_a_computed_column_may_take_the_name_of_one_of_its_sources():
    result = fit_text(PENDULUM, "T2", "L", column="T2 = mean(T1, T2, T3)^2")
    assert result.coefficients == pytest.approx(
        np.polyfit([0.2, 0.4, 0.6, 1], np.square([0.9, 1.27, 1.55, 2.01]), 1)[::-1]
    )


def test_new_rows_get_the_computed_columns_too():
    result = fit_text("r,y\n1,3\n2,9\n3,19\n", "y", "area", column="area = r^2", predict=pd.DataFrame({"r": [4]}))
    assert result.predictions[0]["fit"] == pytest.approx(33)


def test_a_filter_counts_its_rows_and_matches_text_as_levels_are_matched():
    frame = plants()
    kept = frame[(frame.dose >= 3) & (frame.site == "north")]
    result = lsq.fit(frame, "height", "dose", where="dose >= 3 and site == 'North'")
    assert result.coefficients == pytest.approx(np.polyfit(kept.dose, kept.height, 1)[::-1])
    assert result.notes[0].startswith(f"{34 - len(kept)} rows filtered out")
    assert (summary_of(result).rows.left_out == "filtered out").sum() == 34 - len(kept)


@pytest.mark.parametrize("date", ["2024-02-01", "'01/02/2024'"])
def test_a_date_in_a_filter_is_read_as_the_files_are(date):
    text = "day,y\n30/01/2024,0\n31/01/2024,0\n01/02/2024,1\n02/02/2024,3\n"
    assert fit_text(text, where=f"day >= {date}").coefficients == pytest.approx([1, 2])


def test_a_range_of_lines_may_pass_over_blank_ones():
    assert fit_text("x,y\n1,3\n2,0\n\n3,0\n4,9\n", exclude="3-5").coefficients == pytest.approx([1, 2])


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"column": "a = dsoe^2"}, "at character 5"),
        ({"where": "site == 'nroth'"}, "No row holds “nroth”"),
        ({"where": "dose > 99"}, "34 rows filtered out"),
        ({"exclude": "70-151"}, "Line 70"),
        ({"exclude": "1-999999"}, "filter the rows"),
        ({"derive": "g = 1/slop"}, "slop"),
        ({"season": "year"}, "needs a date"),
        ({"by": "sd"}, "identifiers"),
        ({"holdout": 1}, "below 1"),
        ({"ridge": 1, "method": "gd", "loss": "huber"}, "squared loss"),
        ({"exact_sd": True}, "--weighting sd"),
        ({"curve": "a*x", "degree": 2}, "a degree"),
        ({"curve": "a*x", "method": "ols"}, "--method lm"),
        ({"curve": "a*x + site"}, "holds text"),
        ({"curve": "a*x", "fix": "b=1"}, "no parameter “b”"),
        ({"curve": "a*x", "bound": "a=1"}, "needs a colon"),
        ({"fix": "a=1"}, "--curve"),
    ],
    ids=str,
)
def test_bad_input_names_its_cause(keywords, cause):
    with pytest.raises(lsq.InputError, match=cause):
        lsq.fit(plants(), "height", "dose", **keywords)
