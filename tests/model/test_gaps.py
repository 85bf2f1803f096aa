"""Gaps in the features, which lose their rows unless they are filled."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import lsq
from tests.app.pages import Shown, loaded
from tests.helpers import summary_of
from tests.outlets.test_outlets import printed_by_script

FEATURES = ["area", "frontage", "alley"]
NEW = pd.DataFrame({"Id": [901, 902], "area": [80, 120], "frontage": [np.nan, 12], "alley": ["paved", None]})


def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Id": np.arange(1, 61), "area": rng.uniform(40, 200, 60).round()})
    frame["frontage"] = np.where(np.arange(60) % 4 == 0, np.nan, rng.uniform(5, 30, 60).round(1))
    frame["alley"] = np.where(np.arange(60) % 3 == 0, rng.choice(["gravel", "paved"], 60), None)
    return frame.assign(price=(3 * frame.area + rng.normal(0, 20, 60)).round())


def filled(frame, training):
    return frame.fillna({"frontage": training.frontage.median(), "alley": "none"})


def test_gaps_take_the_training_rows_median_or_a_level_of_their_own(tmp_path):
    result = lsq.fit(houses(), "price", FEATURES, impute=True, holdout=0.3, predict=NEW)
    training = houses().iloc[summary_of(result).model.rows.positions]
    assert training.frontage.median() != houses().frontage.median()
    oracle = smf.ols("price ~ area + frontage + alley", filled(training, training)).fit()
    expected = oracle.predict(filled(NEW, training)).tolist()
    assert result.predict(NEW) == pytest.approx(expected)
    printed = printed_by_script(result, tmp_path)
    assert [printed[f"prediction {row}"][0] for row in (1, 2)] == pytest.approx(expected)
    held = houses().drop(training.index)
    test_error = np.mean((held.price - oracle.predict(filled(held, training))) ** 2)
    assert lsq.fit(houses(), "price", FEATURES, impute=True, holdout=0.3).test_mse == pytest.approx(test_error)


def test_new_rows_without_a_prediction_are_counted(tmp_path):
    result = lsq.fit(houses(), "price", FEATURES, predict=NEW)
    assert any("2 of the 2 new rows" in note for note in result.notes), result.notes
    lsq.fit(houses(), "price", FEATURES, predict=NEW, impute=True).tables(tmp_path)
    assert pd.read_csv(tmp_path / "predicted.csv").columns.tolist() == ["Id", "price"]


def test_the_app_names_the_costliest_column_and_offers_to_fill_the_gaps():
    state = loaded(houses(), target="price", features=FEATURES, method="ols")
    columns = {row["column"]: row for row in Shown(state, "data").table("missing")}
    assert (columns["alley"]["missing"], columns["frontage"]["missing"]) == ("40", "15")
    assert (columns["alley"]["rows to gain"], columns["frontage"]["rows to gain"]) == ("30", "5")
    shown = Shown(state, "fit")
    assert "The most are missing in “alley” (40) and “frontage” (15)." in shown.text
    assert "The usual reason is as on line 3: “alley” is empty." in shown.text
    [offer] = [box for box in shown.app.sidebar.toggle if box.label == "Fill the gaps"]
    assert not offer.value
