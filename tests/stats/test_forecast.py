import pytest

from tests.helpers import fit_text


def forecast(rows, **keywords):
    text = "site,month,y\n" + "".join(f"{site},2024-{month:02}-01,{y}\n" for site, month, y in rows)
    found = fit_text(text, "y", "month", forecast=2, **keywords).predictions
    return [row["columns"].get("site", "") + row["columns"]["month"][5:7] for row in found]


@pytest.mark.parametrize("gap", ["", "n/a"])
def test_a_forecast_begins_with_the_months_that_have_no_target(gap):
    assert forecast([("a", month, month**2 if month < 7 else gap) for month in range(1, 13)]) == ["07", "08"]


def test_no_level_skips_a_month_that_another_already_has():
    rows = [
        (site, month, "" if month > last else month**2) for site, last in [("a", 4), ("b", 3)] for month in range(1, 7)
    ]
    assert forecast(rows, by="site") == ["a05", "a06", "b04", "b05", "b06"]
    assert forecast(rows, where="site == 'b'") == ["04", "05"]
