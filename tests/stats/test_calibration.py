import numpy as np
import pandas as pd
import pytest

import lsq
from lsq.stats.calibration import Sample, calibrate
from lsq.stats.unknowns import typed_samples
from tests.helpers import fit_json, fit_of, fit_text

X = np.linspace(0.5, 8, 12)
MODELS = [
    ({}, lambda x: 1 + 2 * x, "slope/2", 1),
    ({"degree": 2}, lambda x: 1 + 3 * x - 0.1 * x**2, "-b1/(2*b2)", 15),
    ({"curve": "V*x/(K + x)"}, lambda x: 20 * x / (3 + x), "V/K", 20 / 3),
]


@pytest.mark.parametrize(("keywords", "truth", "formula", "value"), MODELS, ids=["line", "polynomial", "curve"])
def test_calibration_and_derived_intervals_cover(keywords, truth, formula, value):
    rng, hits, runs = np.random.default_rng(0), np.zeros(2), 200
    start = {"start": {"V": 20, "K": 3}} if "curve" in keywords else {}
    first = lsq.fit(pd.DataFrame({"x": X, "y": truth(X)}), **keywords)
    for _ in range(runs):
        frame = pd.DataFrame({"x": X, "y": truth(X) + rng.normal(0, 0.1, 12)})
        result = lsq.fit(frame, derive=formula, level=0.9, **keywords, **start)
        [found] = calibrate(result.inference, [Sample("", tuple(truth(3) + rng.normal(0, 0.1, 2)))])
        [derived] = result.derived
        hits += (
            found.lower < 3 < found.upper,
            abs(derived["value"] - value) < result.inference.t_quantile * derived["std_error"],
        )
    assert hits / runs == pytest.approx([0.9, 0.9], abs=0.055)
    assert calibrate(first.inference, [Sample("", (truth(3),))])[0].estimate == pytest.approx(3)


def test_a_reading_that_cannot_be_placed_says_why():
    inference = fit_text("x,y\n0,0\n1,3\n2,4\n3,3\n4,0\n", degree=2).inference
    twice, never = calibrate(inference, [Sample("", (3,)), Sample("", (5,))])
    assert "more than once, at 1 and 3" in twice.note
    assert "never reaches" in never.note
    assert np.isnan([twice.estimate, never.estimate]).all()


@pytest.mark.parametrize(
    "table",
    ["sample,y\nA,4\nB,7\nA,6\n", "name,r1,r2\nA,4,6\nB,7,\n", "A;4,0;6,0\nB;7,0;\n"],
)
def test_a_table_of_unknowns(tmp_path, table):
    (tmp_path / "standards.csv").write_text("x,y\n1,3\n2,5\n3,7\n4,9\n")
    (tmp_path / "unknowns.csv").write_text(table)
    found = fit_json(tmp_path / "standards.csv", "--calibrate", tmp_path / "unknowns.csv")["calibrations"]
    assert [(one["name"], one["readings"], one["x"]) for one in found] == [
        ("A", [4, 6], pytest.approx(2)),
        ("B", [7], pytest.approx(3)),
    ]


def test_typed_lines_are_separate_samples():
    model = fit_of(fit_text("x,y\n1,3\n2,5\n")).model
    samples, _ = typed_samples("4\n4.5; 5.5\ntap water\t6\t7\n2: 8 9\nB 1.5\ntap water; 8\n", model)
    expected = {"sample 1": (4,), "sample 2": (4.5, 5.5), "tap water": (6, 7, 8), "2": (8, 9), "B": (1.5,)}
    assert {sample.name: sample.readings for sample in samples} == expected


@pytest.mark.parametrize(
    "text",
    ["1\t4.5\n2\t7\n", "sample\tabs\n1\t4.5\n2\t7\n", "S 1 4.5\nS 2 7\n", "id\tdilution\ty\n1\t10\t4.5\n2\t10\t7\n"],
)
def test_a_samples_number_is_not_one_of_its_readings(text):
    samples, notes = typed_samples(text, fit_of(fit_text("x,y\n1,3\n2,5\n")).model)
    assert [(sample.name[-1], sample.readings) for sample in samples] == [("1", (4.5,)), ("2", (7,))]
    assert notes


def test_typed_lines_may_mix_their_styles():
    samples, _ = typed_samples("S 1\t4\t4.5\nS 2 7.5 7.7\n", fit_of(fit_text("x,y\n1,3\n2,5\n")).model)
    assert [(sample.name, sample.readings) for sample in samples] == [("S 1", (4, 4.5)), ("S 2", (7.5, 7.7))]


def test_numbered_replicates_are_joined_and_unclear_columns_are_refused():
    unknowns = pd.DataFrame({"sample": [101, 101, 102], "y": [4, 6, 7]})
    found = fit_text("x,y\n1,3\n2,5\n", calibrate=unknowns).calibrations
    assert [(one["name"], one["readings"]) for one in found] == [("101", [4, 6]), ("102", [7])]
    with pytest.raises(lsq.InputError, match="which of “abs” and “dilution”"):
        fit_text("x,y\n1,3\n2,5\n", calibrate=unknowns.rename(columns={"y": "abs"}).assign(dilution=10))
