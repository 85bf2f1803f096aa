"""Typed numbers and new rows follow the file that was fitted."""

import math

import numpy as np
import pytest

from lsq import InputError
from lsq.data.new_rows import matching_levels, options_for_new_rows
from lsq.data.reader import read_bytes
from lsq.data.table import Kind
from lsq.data.typed import split_values, typed_number
from tests.helpers import read

COMMA, POINT = "x;y\n20;1,179\n40;1,358\n", "x,y\n20,1.5\n40,2.5\n"


@pytest.mark.parametrize(
    ("file", "text", "digits", "note"),
    [
        (COMMA, "1,250", "1.250", "decimal comma"),
        (COMMA, "1.250", "1.250", "read as 1.250"),
        ("x;y\n1;980,5\n2;1.400,5\n", "1.250", "1250", "read as 1250"),
        (POINT, "1,750", "1.750", "read as 1.750"),
        (POINT, "－１２．５", "-12.5", ""),
        (POINT, "1。5", "1.5", ""),
        ("x,y (M)\n1,1e-9\n2,2e-6\n", "50 nM", "5.0E-8", "read as 0.000000050 M"),
        (COMMA, "1.25", "1.25", ""),
        (COMMA, "−1,5e-3", "-0.0015", ""),
        (POINT, "29,345", "29345", "read as 29345"),
        (POINT, "29.345", "29.345", ""),
        (POINT, "2,5", "2.5", "read as 2.5"),
        (POINT, "12.0%", "0.120", "read as 0.120"),
        ("x,y\n1,2 kg\n2,3 kg\n", "2.50 kg", "2.50", ""),
        ("x,y (kg)\n1,2\n2,3\n", "2.5kg", "2.5", ""),
        ("x,y\n1,5%\n2,9%\n", "12", "12", "1200%"),
        ("x,y (%)\n1,5\n2,9\n", "12%", "12", "read as 12"),
    ],
)
def test_typed_numbers(file, text, digits, note):
    table = read(file)
    typed = typed_number(text, table, table.columns[1])
    assert (str(typed.digits), typed.value) == (digits, float(digits))
    assert note in typed.note if note else not typed.note


def test_the_files_decimal_mark_is_the_one_its_columns_were_read_with():
    assert [read(text).reading.decimal for text in (COMMA, POINT, 'x,y\n1,"1,250"\n2,"2,500"\n')] == [",", ".", "."]


@pytest.mark.parametrize("text", ["", "abc", "2 g", "nan", "1e999", "1,2,3"])
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(InputError):
        typed_number(text, read(POINT))


def test_nan_and_infinity_can_be_allowed():
    assert math.isnan(typed_number("NaN", read(POINT), finite=False).value)
    assert typed_number("−inf", read(POINT), finite=False).value == -math.inf


def test_a_box_of_several_values():
    assert split_values("1,5; 2,5, 3\n1 250") == ["1,5", "2,5", "3", "1 250"]
    assert split_values("1.5,2.5; 1,5 2,5; 2 kg") == ["1.5", "2.5", "1,5", "2,5", "2 kg"]
    assert split_values("Jan 5, 2024; 2024-02-01", Kind.DATE) == ["Jan 5, 2024", "2024-02-01"]


def new_column(file, new, **options):
    table = read(file, **options)
    return read_bytes(new.encode(), "new", options_for_new_rows(table, table.columns[:1])).columns[0]


@pytest.mark.parametrize(
    ("file", "new", "values"),
    [
        (COMMA, "x\n1,250\n2\n", [1.25, 2]),
        (COMMA, "2,5\n3,5\n", [2.5, 3.5]),
        (COMMA, "NA\n2,5\n\n4\n", [np.nan, 2.5, np.nan, 4]),
        (COMMA, "x\noops\nTotal\n2\n", [np.nan, np.nan, 2]),
        (COMMA, "x,id\n1.250,a\n2.5,b\n", [1.25, 2.5]),
        (POINT, "x\n1,250\n2\n", [1250, 2]),
        (POINT, "x,id\n1,a\n2,5,b\n3,c\n", [1, np.nan, 3]),
        ("x,y\n5%,1\n9%,2\n", "x\n12%\n", [0.12]),
        ("x,y\n%,g\n5,1\n9,2\n", "x\n%\n12%\n", [12]),
        ("t,y\n45:00,1\n1:15:00,2\n", "t\n10:30\n", [630e6]),
        ("t (mm:ss),y\n00:30,1\n01:00,2\n", "10:30\n", [630e6]),
        ("d,y\n30/01/1970,1\n31/01/1970,2\n", "02/01/1970\n", [86_400e6]),
    ],
)
def test_new_rows_follow_the_file_and_keep_their_place(file, new, values):
    assert new_column(file, new).values == pytest.approx(values, nan_ok=True)


def test_new_rows_keep_the_users_settings():
    assert np.isnan(new_column(POINT, "x\n-999\n1\n", missing=("-999",)).values[0])
    assert new_column(POINT, "x\n3\n", rename={"x": "load"}).name == "load"
    assert new_column("d,y\n45000,1\n45001,2\n", "d\n25570\n", types={"d": "date"}).values == [86_400e6]


def test_new_levels_match_whatever_their_case():
    file = "g,y\nNorth,1\nsouth,2\nAa,3\n"
    new = new_column(file, "g\nSOUTH\nnorth\naa\nAa\nwest, far\n")
    assert matching_levels(new, read(file).columns[0], [0, 1, 2]) == pytest.approx(
        [2, 1, np.nan, 0, np.nan], nan_ok=True
    )
