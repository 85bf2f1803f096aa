"""A file of several megabytes is read in chunks. pandas, told how it is written, gives the expected values."""

import numpy as np
import pandas as pd
import pytest

import lsq

ROWS = 150_000


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=["x", "y"])
    return numbers.mask(rng.random(numbers.shape) < 0.1)


@pytest.mark.parametrize("gap", ["", "NA", "-", ".", "#N/A"])
def test_signed_numbers_with_gaps_keep_their_lines(tmp_path, cells, gap):
    lines = cells.to_csv(index=False, na_rep=gap).splitlines()
    lines[70_000], lines[-2] = "# paused", "# nearly done"
    (path := tmp_path / "data.csv").write_text("\n".join(lines))
    expected = cells.set_axis(cells.index + 2).drop([70_001, ROWS])
    expected = expected if gap else expected.dropna(how="all")

    table = lsq.read_table(path)
    np.testing.assert_array_equal(table.lines, expected.index)
    np.testing.assert_array_equal(table.frame, expected)
    assert table.skipped == {70_001: "a comment", ROWS: "a comment"}
    assert list(table.column("y").unread.values()) == ([gap] * expected.y.isna().sum() if gap else [])


def test_identifiers_keep_their_text(tmp_path, cells):
    names = [f"s{row // 2}" if row % 1000 else "NA" for row in range(ROWS)]
    lines = cells.fillna(0).set_index(pd.Index(names, name="name")).to_csv().splitlines()
    lines[9:9] = ["Subtotal,1,2", "# plate 2"]
    (path := tmp_path / "data.csv").write_text("\n".join(lines))
    table = lsq.read_table(path)
    assert table.skipped == {10: "a totals row", 11: "a comment"}
    assert table.frame.name.fillna("NA").tolist() == names
    assert list(table.column("name").levels[:2]) == ["s0", "s1"]
    assert lsq.fit(table, "y", "x", where='name != "s7"').rows_used == ROWS - 2 - ROWS // 1000


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_letter_beyond_ascii_may_first_appear_on_the_last_line(tmp_path, cells, encoding):
    last = "Höhenstraße" if encoding == "cp1252" else "北京市海淀区"
    sites = ["north"] * (ROWS - 1) + [last]
    sites[0] = "north\x1a"  # as an old logger may write
    cells.assign(site=sites).to_csv(path := tmp_path / "data.csv", index=False, encoding=encoding)
    assert lsq.read_table(path).frame.site.iloc[-1] == last


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_letter_that_was_lost_on_the_last_line_is_noted(tmp_path, cells, encoding):
    sites = ["north"] * (ROWS - 1) + ["H\ufffdhe"]
    cells.assign(site=sites).to_csv(path := tmp_path / "data.csv", index=False, encoding=encoding)
    assert any("appear as “\ufffd”" in note for note in lsq.read_table(path).notes)
