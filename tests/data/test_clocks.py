"""Clocks that start again, and the spellings of a date with its time."""

import numpy as np
import pandas as pd
import pytest

import lsq
from lsq.data.edits import Edit, with_edits
from tests.helpers import fit_text, read


def table(cells, name="t", **options):
    return read(f"{name};y\n" + "".join(f"{cell};{i}.5\n" for i, cell in enumerate(cells)), **options)


def minutes(cells):
    values = table(cells).columns[0].values
    return ((values - values.min()) / 60e6).tolist()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("cells", "elapsed"),
    [
        (["23:00", "23:30", "00:00", "01:00"], [0, 30, 60, 120]),
        (["11:00 PM", "11:30 PM", "12:00 AM", "1:00 AM"], [0, 30, 60, 120]),
        (["下午11:00:00", "下午11:30:00", "上午12:00:00", "上午1:00:00"], [0, 30, 60, 120]),
        (["11:30", "12:00", "12:30", "1:30"], [0, 30, 60, 120]),
        (["58:00.0", "59:30.0", "00:30.0", "02:00.0"], [0, 1.5, 2.5, 4]),
        (["58:00", "59:30", "00:30", "02:00"], [0, 1.5, 2.5, 4]),
        (["07:00", "15:00", "23:00", "06:00", "14:00"], [0, 480, 960, 1380, 1860]),
        (["5/14/2026 11:30", "5/14/2026 12:30", "5/14/2026 1:30"], [0, 60, 120]),
        (["5/14/2026 11:30", "5/15/2026 12:30", "5/15/2026 1:30"], [0, 60, 120]),
        (["5/14/2026 12:00", "5/14/2026 1:00", "5/15/2026 11:00", "5/15/2026 1:00"], [0, 60, 1380, 1500]),
    ],
)
def test_a_clock_runs_on_whichever_way_the_rows_go(cells, elapsed, order):
    assert minutes(cells[::order]) == elapsed[::order]


def test_a_row_just_out_of_order_does_not_stop_a_clock():
    elapsed = [*range(10), 11, 9, *range(12, 30)]
    cells = [f"{pd.Timestamp('2026-01-01 23:50') + pd.Timedelta(minutes=step):%H:%M}" for step in elapsed]
    assert minutes(cells) == elapsed


@pytest.mark.parametrize(
    ("cells", "elapsed"),
    [
        (["00:00.0", "25:00.0", "50:00.0"] * 2, [0, 25, 50] * 2),
        (["1:00", "6:00", "12:00"] * 2, [0, 300, 660] * 2),
        (["52:00.0", "03:00.0", "58:00.0", "41:00.0"], [49, 0, 55, 38]),
        (["22:00", "12:00", "02:00"], [1200, 600, 0]),
        (["11:00 AM", "12:00 PM", "1:00 AM"], [600, 660, 0]),
    ],
)
def test_repeated_runs_and_unsorted_times_are_left_as_they_are(cells, elapsed):
    assert minutes(cells) == elapsed


def test_typed_and_edited_times_follow_the_wrap():
    log = table(["11:00", "12:00", "1:00", "2:00"])
    result = lsq.fit(log, predict=pd.DataFrame({"t": ["1:30", "10:00", "13:30"]}))
    assert [row["fit"] for row in result.predictions] == pytest.approx([3, -0.5, 3])
    assert "12-hour clock" in " ".join(result.notes)
    edited = with_edits(log, [Edit(((2, "t", "12:45"), (3, "t", "1:15"), (4, "t", "10:00")))])
    assert (edited.columns[0].values / 3600e6).tolist() == [12.75, 13.25, 10, 14]


@pytest.mark.parametrize(
    "cell",
    [
        "20260309150502",
        "20260309150502000",
        "20260309T150502",
        "20260309_150502",
        "2026-03-09-15-05-02",
        "2026_03_09_15_05_02",
        "2026-03-09 15.05.02",
        "2026:03:09 15:05:02",
        "09/Mar/2026:15:05:02",
        "2026/3/9 下午 3:05:02",
        "2026-03-09 3:05:02 下午",
        "2026年3月9日 星期一 下午3时5分2秒",
        "2026年3月9日15:05:02",
    ],
)
def test_spellings_of_a_moment(cell):
    column = table([cell, cell]).columns[0]
    assert column.spelled(column.values[0]) == "2026-03-09 15:05:02"


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("t", ["202603091505", "202603091506"], "2026-03-09 15:05:00"),
        ("MESS_DATUM", ["2026030915", "2026030916"], "2026-03-09 15:00:00"),
        ("student", ["2026030915", "2026030916"], "2.026031e9"),
        ("time", ["1773068702000", "1773068703000"], "1.773069e12"),
        ("Date", ["45322", "45323"], "2024-01-31"),
        ("日期", ["45322,5", "45323"], "2024-01-31 12:00:00"),
        ("salary", ["45322", "45323"], "45322"),
        ("time (ms)", ["45322", "45323"], "45322"),
        ("born", ["03/15/38", "04/20/42", "07/23/71", "05/21/55"], "1938-03-15"),
        ("born", ["03/15/50", "04/20/20", "07/23/99"], "1950-03-15"),
    ],
)
def test_digits_are_dates_only_on_evidence(name, cells, first):
    column = table(cells, name).columns[0]
    assert column.spelled(column.values[0]) == first


LOG = "Date,Time,y\n2026-05-04,22:00,1\n2026-05-04,23:00,2\n2026-05-05,01:00,4\n2026-05-07,00:00,51\n"


@pytest.mark.parametrize("text", [LOG, LOG.replace(",", " ")])
def test_a_date_and_a_time_side_by_side_are_one_feature(text):
    result = fit_text(text)
    assert result.terms == ["intercept", "Date Time"]
    assert result.coefficients == pytest.approx([1, 24])


def test_the_joined_column_follows_new_rows_edits_and_renaming():
    log = read(LOG, rename={"Date": "day", "Date Time": "when"})
    assert log.names == ["day", "Time", "y", "when"]
    result = lsq.fit(log, predict=pd.DataFrame({"Date": ["2026-05-05"], "Time": ["02:00"]}))
    assert result.predictions[0]["fit"] == pytest.approx(5)
    edited = with_edits(log, [Edit(((3, "Time", "23:30"), (4, "day", "2026-05-06")))]).column("when")
    assert (np.diff(edited.values) / 3600e6).tolist() == [1.5, 25.5, 23]
    assert "together are the column “when”" in " ".join(lsq.fit(log, "y", "day").notes)
