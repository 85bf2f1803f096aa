import datetime
import random
import statistics

import numpy as np
import pytest

from lsq.formula import (
    MAX_DEPTH,
    FormulaError,
    parse_column,
    parse_filter,
    python_names,
    source_preamble,
    spell_name,
    spell_text,
)

NAN = np.nan


def days(*parts):
    return (datetime.datetime(*parts) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(days=1)


VALUES = {
    "T1": np.array([1.0, 2, NAN, NAN, 5]),
    "T2": np.array([2.0, 4, 3, NAN, 5]),
    "T3": np.array([6.0, NAN, NAN, NAN, -1]),
    "year": np.array([1999.0, 2000, 2001, 2004, NAN]),
    "when": np.array([days(1969, 12, 31, 23), days(2000, 1, 1), days(2000, 2, 29, 8, 20), NAN, days(2024, 12, 31)]),
    "site": np.array([0.0, 1, 0, NAN, 2]),
    "home town": np.array([1.0, 1, NAN, 0, 0]),
}
LEVELS = {"site": ("north", "south", "o'er"), "home town": ("o'er", "north")}
KINDS = dict.fromkeys(VALUES, "number") | {"when": "date"} | dict.fromkeys(LEVELS, "text")


def run_source(formula, source):
    """As an exported script would, with text as strings."""
    names = python_names(VALUES)
    scope = {"np": np} | {names[name]: values for name, values in VALUES.items()}
    for name, levels in LEVELS.items():
        scope[names[name]] = np.array(["" if np.isnan(code) else levels[int(code)] for code in VALUES[name]])
    exec(source_preamble([formula.tree]), scope)
    with np.errstate(all="ignore"):
        return eval(source(names), scope)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("mean(T1, T2, T3)^2", "number", [9, 9, 9, NAN, 9]),
        ("sd(T1, T2, T3)", "number", [statistics.stdev([1, 2, 6]), 2**0.5, NAN, NAN, statistics.stdev([5, 5, -1])]),
        ("sum(T1, T2, 1)", "number", [4, 7, NAN, NAN, 11]),
        ("max(T1, T2, T3)", "number", [6, NAN, NAN, NAN, 5]),
        ("erf(0) + sqrt(T3 - 2)", "number", [2, NAN, NAN, NAN, NAN]),
        ("2", "number", [2] * 5),
        ("year(when)", "number", [1969, 2000, 2000, NAN, 2024]),
        ("month(when)", "number", [12, 1, 2, NAN, 12]),
        ("date(year, 2, 29)", "date", [NAN, days(2000, 2, 29), NAN, days(2004, 2, 29), NAN]),
        ("date(2000, T3*2, T2/2)", "date", [days(2000, 12, 1), NAN, NAN, NAN, NAN]),
        ("when - '2000-01-01'", "number", VALUES["when"] - days(2000, 1, 1)),
        ("when + 7", "date", VALUES["when"] + 7),
        ("T1 >= 2", "condition", [0, 1, NAN, NAN, 1]),
        ("site == 'north'", "condition", [1, 0, 1, NAN, 0]),
    ],
)
def test_computed_columns(text, kind, expected):
    formula = parse_column(f"new = {text}", KINDS)
    assert (formula.name, formula.kind) == ("new", kind)
    np.testing.assert_allclose(formula.evaluate(VALUES, 5, LEVELS), expected, rtol=1e-14)
    np.testing.assert_allclose(run_source(formula, formula.source), expected, rtol=1e-14)


def test_a_division_by_zero_leaves_no_value():
    np.testing.assert_equal(parse_column("r = 3/(T2 - 2)", KINDS).evaluate(VALUES, 5, {}), [NAN, 1.5, 3, NAN, 1])


@pytest.mark.parametrize(
    ("text", "name"),
    [("T² (s²) = T1^2", "T² (s²)"), ("`a=b` = T1", "a=b"), (" T1 * 2", "T1 * 2"), ("T1 >= 2", "T1 >= 2")],
)
def test_a_new_column_can_have_any_name(text, name):
    assert parse_column(text, KINDS).name == name


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("year >= 2000 and site == 'north'", [2]),
        ('year ≥ 2000 AND site = "north"', [2]),
        ("year < 2000 | site == “south” & T1 > 5", [0]),
        ("(year < 2000 or site == 'south') and T1 > 1", [1]),
        ("2000 <= year < 2004", [1, 2]),
        ("(T1 + 1)*2 > 5", [1, 4]),
        ("T1 != 2", [0, 4]),
        ("not T1 > 1", [0]),
        ("T1 > 1 or year > 2002", [1, 3, 4]),
        ("not (T1 > 1 and year < 2002)", [0, 3]),
        ("site != 'north'", [1, 4]),
        ("site != 'nowhere'", [0, 1, 2, 4]),
        ("site == home town", [0, 4]),
        ("site in ('south', 'o''er')", [1, 4]),
        ("year not in [1999, 2001]", [1, 3]),
        (f"{spell_name('home town')} == {spell_text(LEVELS['home town'][0])}", [3, 4]),
        ("when >= '2000-01-01'", [1, 2, 4]),
        ("when > 2000-01-01 and when < date(2024, 1, 1)", [2]),
        ("when == '2000-02-29 08:20'", [2]),
        ("'2000' > when", [0]),
        ("year(when) == year", [1]),
    ],
)
def test_filters(text, kept):
    formula = parse_filter(text, KINDS)
    assert np.flatnonzero(formula.evaluate(VALUES, 5, LEVELS) == 1).tolist() == kept
    assert np.flatnonzero(run_source(formula, formula.mask_source)).tolist() == kept


def test_dates_can_be_read_as_the_file_writes_them():
    formula = parse_filter("when < '2/1/2000'", KINDS, {"2/1/2000": days(2000, 1, 2)}.get)
    assert run_source(formula, formula.mask_source).tolist() == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("parse", "text", "words", "pointed"),
    [
        (parse_column, "a = ", "empty", ""),
        (parse_column, "a = 2*Year", "Did you mean “year”", "Year"),
        (parse_column, "a = home", "Did you mean “`home town`”", "home"),
        (parse_column, "a = mean(T1)", "across a row", "mean(T1)"),
        (parse_column, "a = site", "not text", " site"),
        (parse_column, "a = 1 + site*2", "Text cannot", "site*2"),
        (parse_column, "a = ln(when)", "Subtract", "when)"),
        (parse_column, "a = month(year)", "needs a date", "year)"),
        (parse_column, "a = (T1 > 1)*2", "not a value", "(T1 > 1)*2"),
        (parse_filter, "year", "needs a comparison", "year"),
        (parse_filter, "'site' == 'north'", "no column", "'site' == 'north'"),
        (parse_filter, "site == north", "in quotes", "north"),
        (parse_filter, "site == 'north", "never closed", "'"),
        (parse_filter, "site < 'north'", "== or !=", "site < 'north'"),
        (parse_filter, "year == '2000'", "numbers do not", "year == '2000'"),
        (parse_filter, "year == 1 or 2", "whole conditions", "year == 1 or 2"),
        (parse_filter, "year in 2000", "list", "in"),
        (parse_filter, "when > 2000", "year(", "when > 2000"),
        (parse_filter, "when > '2001-02-29'", "not a date", "'2001-02-29'"),
        (parse_filter, "year > 1 and", "missing after", "and"),
    ],
)
def test_a_mistake_is_pointed_at(parse, text, words, pointed):
    with pytest.raises(FormulaError) as raised:
        parse(text, KINDS)
    assert words in str(raised.value)
    assert [text[start:end] for start, end in raised.value.spans] == [pointed]


@pytest.mark.parametrize(
    "build", [lambda n: "not " * (n - 1) + "T1 > 1", lambda n: "abs(" * (n - 1) + "T1" + ")" * (n - 1) + " > 1"]
)
def test_the_limit_on_depth(build):
    formula = parse_filter(build(MAX_DEPTH), KINDS)
    np.testing.assert_equal(formula.evaluate(VALUES, 5, LEVELS) == 1, run_source(formula, formula.mask_source))
    with pytest.raises(FormulaError, match="deep"):
        parse_filter(build(MAX_DEPTH + 1), KINDS)


def test_any_text_is_refused_or_agrees_with_its_source():
    rng = random.Random(0)
    values = ["T1", "T3", "year", "when", "site", "home town", "2", "'north'", "''", "2000-01-01", "'\\\n'"]
    values += ["year(when)", "sd(T1, T2)", "date(year, T1, T2)", "T1 > 1", "(site != 'north')", "not T2 = 4"]
    joints = ["and", "or", "and", "or", "==", "!=", "<", ">=", "+", "-", "in (", "not", *",()'`²=!"]
    parsed = 0
    for _ in range(6_000):
        text = " ".join(rng.choice(joints if at % 2 else values) for at in range(rng.randint(0, 6)))
        try:
            formula = parse_column(f"new = {text}", KINDS)
        except FormulaError as error:
            assert str(error).isprintable()
            assert error.spans and all(0 <= start < end <= len(text) + 7 for start, end in error.spans)
            continue
        parsed += 1
        np.testing.assert_allclose(formula.evaluate(VALUES, 5, LEVELS), run_source(formula, formula.source))
    assert parsed > 500
