from collections import Counter

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import OLSInfluence

import lsq
from lsq.data.examples import EXAMPLES
from lsq.stats.calibration import Sample, calibrate
from lsq.stats.test_error import errors_by_degree
from tests.helpers import fit_json, fit_of, fit_text, noisy_frame, summary_of


def close(expected):
    return pytest.approx(np.asarray(expected), rel=1e-8, abs=0)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_statistic_against_statsmodels(weighted, robust, intercept):
    frame, new = noisy_frame(6), noisy_frame(7, rows=7)

    def design(data):
        return np.c_[np.ones(len(data)), data.a, data.a**2, data.b, data.b**2][:, int(not intercept) :]

    x, y, w = design(frame), frame.y.to_numpy(), frame.w.to_numpy() ** weighted
    oracle = sm.WLS(y, x, w).fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    result = lsq.fit(
        frame,
        "y",
        ["a", "b"],
        degree=2,
        intercept=intercept,
        weights="w" if weighted else None,
        robust_errors=robust,
        predict=new,
        level=0.9,
    )
    terms, overall, rows = result.inference.terms(), result.inference.model(), summary_of(result).inference.rows
    expected = np.c_[oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues, oracle.conf_int(0.1)]
    assert terms[["estimate", "std_error", "t", "p", "lower", "upper"]].to_numpy() == close(expected)
    others = (sm.WLS(x[:, j], np.delete(x, j, 1), w).fit() for j in range(intercept, x.shape[1]))
    assert terms.vif.to_numpy()[int(intercept) :] == close([1 / (1 - fit.rsquared) for fit in others])

    left_out = [
        y[i] - x[i] @ sm.WLS(np.delete(y, i), np.delete(x, i, 0), np.delete(w, i)).fit().params for i in range(40)
    ]
    expected = [oracle.rsquared, oracle.rsquared_adj, oracle.scale**0.5, oracle.fvalue, oracle.f_pvalue, oracle.aic]
    assert list(overall.values()) == close([*expected, np.average(np.square(left_out), weights=w)])

    influence = OLSInfluence(sm.OLS(y * w**0.5, x * w[:, None] ** 0.5).fit())
    assert rows.leverage == close(influence.hat_matrix_diag)
    assert rows.cooks == close(influence.cooks_distance[0])
    assert rows.standardised == close(influence.resid_studentized_internal)

    predicted = oracle.get_prediction(design(new), weights=new.w.to_numpy() ** weighted).summary_frame(0.1)
    assert summary_of(result).run.predictions.results.iloc[:, :5].to_numpy() == close(predicted.drop(columns="mean_se"))


def test_intervals_cover_at_their_stated_rate():
    rng, x, hits = np.random.default_rng(11), np.linspace(1, 10, 8), Counter()
    new = pd.DataFrame({"x": [9.0]})
    for _ in range(600):
        result = lsq.fit(pd.DataFrame({"x": x, "y": 2 + 3 * x + rng.normal(size=8)}), predict=new, level=0.9)
        row, inference = result.predictions[0], summary_of(result).inference
        [found] = calibrate(inference, [Sample("", tuple(2 + 3 * 4 + rng.normal(size=3)))])
        hits["slope"] += result.intervals[1][0] < 3 < result.intervals[1][1]
        hits["mean"] += row["mean_lower"] < 29 < row["mean_upper"]
        hits["new"] += row["lower"] < 29 + rng.normal() < row["upper"]
        hits["calibration"] += found.lower < 4 < found.upper
    assert [count / 600 for count in hits.values()] == pytest.approx([0.9] * 4, abs=0.035)


@pytest.mark.parametrize("keywords", [{}, {"weighting": "1/x"}, {"intercept": False}, {"log": ["x", "y"]}])
def test_calibration_inverts_the_prediction_band(keywords):
    x = np.arange(1.0, 13)
    frame = pd.DataFrame({"x": x, "y": 3 * x + np.random.default_rng(2).normal(0, 0.2, 12)})
    [found] = calibrate(summary_of(lsq.fit(frame, **keywords)).inference, [Sample("", (20,))])
    at = lsq.fit(frame, predict=pd.DataFrame({"x": [found.lower, found.estimate, found.upper]}), **keywords).predictions
    # With 1/x the reading's weight is taken at the estimate, not at each bound.
    assert [at[0]["upper"], at[1]["fit"], at[2]["lower"]] == pytest.approx(
        [20] * 3, rel=1e-3 if "weighting" in keywords else 1e-10
    )


def test_a_flat_line_cannot_calibrate():
    assert (
        "too uncertain"
        in calibrate(summary_of(fit_text("x,y\n1,5\n2,3\n3,6\n4,4.5\n")).inference, [Sample("", (4.7,))])[0].note
    )


def test_new_rows_keep_their_place_and_say_why(tmp_path):
    (tmp_path / "old.csv").write_text("g,x,y\na,1,3\na,2,5\na,3,7\nb,1,13\nb,2,15\nb,3,17\n")
    (tmp_path / "new.csv").write_text("Next week\n\nX;extra;g\n1,5;;b \n2;;c\n;;\n;;a\n9;;a\n")
    rows = fit_json(tmp_path / "old.csv", "--x=g", "--x=x", "--predict", tmp_path / "new.csv")["predictions"]
    assert [row["fit"] for row in rows] == pytest.approx([14, None, None, None, 19])
    assert rows[0]["note"] is None
    for row, word in zip(rows[1:], ["has not seen", "empty", "empty", "extrapolation"], strict=True):
        assert word in row["note"]


def test_new_rows_may_be_all_text_and_keep_the_date_order(tmp_path):
    (tmp_path / "g.csv").write_text("g\nb\na\n")
    assert [row["fit"] for row in fit_text("g,y\na,1\na,3\nb,6\n", predict=tmp_path / "g.csv").predictions] == [6, 2]
    (tmp_path / "day.csv").write_text("day\n01/02/2024\n")
    assert fit_text("day,y\n30/01/2024,1\n31/01/2024,2\n", predict=tmp_path / "day.csv").predictions[0]["fit"] == 3


def kinds(data, *args, **keywords):
    return [finding["kind"] for finding in lsq.fit(data, *args, **keywords).findings]


def test_anscombes_quartet():
    found = [kinds(EXAMPLES[f"anscombe{i}"].table()) for i in range(1, 5)]
    assert found == [[], ["curvature"], ["influential row"], ["influential row"]]


def test_each_fault_is_found():
    rng, x = np.random.default_rng(3), np.linspace(1, 10, 200)
    noise = rng.normal(size=200)
    assert "unequal spread" in kinds(pd.DataFrame({"x": x, "y": 5 * x + x * noise}))
    assert kinds(pd.DataFrame({"x": x, "y": 5 * x + x * noise}), weighting="1/x2") == []
    assert kinds(pd.DataFrame({"x": x, "z": x + rng.normal(0, 0.1, 200), "y": x + noise}), "y", ["x", "z"]) == [
        "collinearity"
    ]
    sticky = x + np.convolve(noise, np.ones(3), "same")
    assert "autocorrelation" in kinds(pd.DataFrame({"time": x, "y": sticky}))
    assert "autocorrelation" not in kinds(pd.DataFrame({"dose": x, "y": sticky}))


@pytest.mark.parametrize("rows", [10, 30, 200])
def test_clean_data_gets_few_false_alarms(rows):
    rng, alarms = np.random.default_rng(rows), 0
    for _ in range(300):
        time = np.sort(rng.uniform(0, 10, rows))
        alarms += bool(kinds(pd.DataFrame({"time": time, "y": 1 + time + rng.normal(size=rows)})))
    assert alarms / 300 < 0.07


def test_overfitting_shows_in_the_leave_one_out_error():
    errors = errors_by_degree(fit_of(lsq.fit(EXAMPLES["curve"].table(), degree=12)).model, None).set_index("value")
    assert errors.training.is_monotonic_decreasing
    assert errors.test[2] < min(errors.test[1], errors.test[15]) / 2
