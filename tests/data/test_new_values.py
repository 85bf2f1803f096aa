"""A typed, an edited and a new value mean the same, and none loses its unit."""

import numpy as np
import pandas as pd
import pytest

import lsq
from lsq import InputError
from lsq.data.defaults import default_sd_column
from lsq.data.edits import Edit, with_edits
from lsq.data.typed import split_values, typed_number
from tests.helpers import read


def line_under(name, *cells, units=""):
    """A file whose y is its x, so that a prediction shows how its input was read."""
    return read(f"{name};y\n{units}" + "".join(f"{cell};{cell.split()[0]}\n" for cell in cells))


MOLAR = line_under("conc (M)", "1e-9", "2.5e-7", "1e-6")
COMMAS = line_under("x", "1,02", "1,5", "2,25")


def edited(table, text):
    return with_edits(table, [Edit(((int(table.lines[0]), table.names[0], text),))]).columns[0]


def predicted(table, rows):
    return [row["fit"] for row in lsq.fit(table, predict=rows).predictions]


@pytest.mark.parametrize(
    ("table", "text", "value"),
    [
        (COMMAS, "1.105", 1.105),
        (COMMAS, "1,105", 1.105),
        (COMMAS, "１．５", 1.5),
        (COMMAS, "－2。5", -2.5),
        (line_under("x", "980,5", "1.400,5"), "1.105", 1105),
        (line_under("x", "1.02", "2.25"), "1,105", 1.105),
        (line_under("x", "980.5", "1400.5"), "1,105", 1105),
        (MOLAR, "50 nM", 5e-8),
        (MOLAR, "0.2µM", 2e-7),
        (MOLAR, "3 umol/L", 3e-6),
        (line_under("conc_uM", "1.5", "2.5"), "500 nM", 0.5),
        (line_under("t", "1.5", "2.5", units="min;g\n"), "90 s", 1.5),
        (line_under("mass", "1.5 kg", "2.5 kg"), "500 g", 0.5),
        (line_under("area (m²)", "1.5", "2.5"), "5000 cm²", 0.5),
        (line_under("c [mg/mL]", "1.5", "2.5"), "2 g/l", 2),
        (line_under("长度（米）", "1.5", "2.5"), "50厘米", 0.5),
    ],
)
def test_a_value_means_the_same_wherever_it_is_given(table, text, value, tmp_path):
    name, file = table.names[0], tmp_path / "new.csv"
    file.write_text(f"{name}\n{text}\n", encoding="utf-8")
    found = [
        typed_number(text, table, table.columns[0]).value,
        edited(table, text).values[0],
        *predicted(table, pd.DataFrame({name: [text]})),
        *predicted(table, file),
    ]
    assert found == pytest.approx([value] * 4, rel=1e-9, abs=0)


@pytest.mark.parametrize(("table", "text"), [(MOLAR, "50 mg"), (MOLAR, "5%"), (MOLAR, "50 nm"), (COMMAS, "5 kg")])
def test_a_unit_that_does_not_convert_is_never_dropped(table, text):
    with pytest.raises(InputError, match="in the unit of"):
        typed_number(text, table, table.columns[0])
    with pytest.raises(InputError, match="in the unit of"):
        predicted(table, pd.DataFrame({table.names[0]: [text]}))
    assert predicted(table, pd.DataFrame({table.names[0]: [text, "2"]})) == [None, pytest.approx(2)]
    column = edited(table, text)
    assert (np.isnan(column.values[0]), column.unread[0], "in the unit of" in column.notes[0]) == (True, text, True)


@pytest.mark.parametrize("text", ["conc (nM)\n50\n", "conc (M)\nnM\n50\n", "conc (M)\n50 nM\n", "conc\n5e-8\n"])
def test_new_rows_in_another_unit_are_converted(text, tmp_path):
    (file := tmp_path / "new.csv").write_text(text)
    for rows in (file, *([pd.read_csv(file)] if text.count("\n") == 2 else [])):
        assert predicted(MOLAR, rows) == pytest.approx([5e-8], rel=1e-9, abs=0)


def test_a_table_that_was_read_on_its_own_is_converted_too():
    assert predicted(MOLAR, read("id,conc (M)\na,50 nM\n")) == pytest.approx([5e-8], rel=1e-9, abs=0)


@pytest.mark.parametrize(("table", "name"), [(MOLAR, "conc (mg)"), (COMMAS, "x (cm)")])
def test_a_heading_in_a_unit_that_does_not_convert_is_refused(table, name):
    with pytest.raises(InputError, match="is in"):
        predicted(table, pd.DataFrame({name: [50]}))


def test_a_files_own_cells_are_converted_to_the_unit_over_them():
    column = line_under("conc (M)", "1e-9", "50 nM", "2 µM").columns[0]
    assert (column.values.tolist(), "converted" in column.notes[0]) == ([1e-9, 5e-8, 2e-6], True)


def test_the_note_on_a_value_agrees_with_the_table_whatever_is_typed_beside_it():
    table = line_under("x", "980,5", "1.400,5")
    result = lsq.fit(table, predict=pd.DataFrame({"x": ["1.250", "2.5"]}))
    assert [row["fit"] for row in result.predictions] == pytest.approx([1250, 2.5])
    assert typed_number("1.250", table, table.columns[0]).note in result.notes


def test_a_chinese_keyboards_commas_part_values():
    assert split_values("10，20；30、４０，1.5") == ["10", "20", "30", "４０", "1.5"]
    assert typed_number(*split_values("12，000"), MOLAR).value == 12_000


@pytest.mark.parametrize(
    ("cell", "value", "uncertainty"),
    [
        ("2.26 ± 0.04", 2.26, 0.04),
        ("2,26+/-0,04", 2.26, 0.04),
        ("2.26(4)", 2.26, 0.04),
        ("-1.602(12)e-19", -1.602e-19, 1.2e-21),
        ("1234(5)", 1234, 5),
        ("12.5 (1.5)", 12.5, 1.5),
        ("(2.26 ± 0.04)×10³ V", 2260, 40),
        ("2.26 ± 0.04 V", 2.26, 0.04),
        ("2.50 ± 2%", 2.5, 0.05),
        ("85% ± 3%", 0.85, 0.03),
    ],
)
def test_an_uncertainty_in_a_cell_becomes_the_targets_column_of_sds(cell, value, uncertainty):
    table = read(f"x\ty\n1.5\t{cell}\n2.5\t{cell}\n")
    assert (table.names, default_sd_column(table, "y")) == (["x", "y", "y uncertainty"], "y uncertainty")
    assert table.frame.iloc[0, 1:].tolist() == pytest.approx([value, uncertainty], rel=1e-12, abs=0)


def test_an_edited_uncertainty_goes_to_its_column():
    table = read("x,U (V)\n1,2.26 ± 0.04\n2,4.21 ± 0.05\n")
    frame = with_edits(table, [Edit(((2, "U (V)", "2300 ± 100 mV"), (3, "U (V)", "4.2")))]).frame
    assert frame.iloc[:, 1:].to_dict("list") == {"U (V)": [2.3, 4.2], "U uncertainty (V)": [0.1, 0.05]}
