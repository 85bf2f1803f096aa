"""What columns are called, what they stand under, and which one holds a target's SDs."""

import io

import pandas as pd
import pytest

from lsq import InputError
from lsq.data.defaults import default_sd_column
from lsq.data.reader import from_frame
from tests.helpers import read


def under(header):
    width = header.splitlines()[-1].count(",") + 1
    return header + "\n" + "".join(",".join(f"{i}.{j + 1}" for j in range(width)) + "\n" for i in range(1, 5))


@pytest.mark.parametrize("header", ["dose,A,,B,", "dose,A,A,B,B", ",A,,B,\ndose,r1,r2,r1,r2", "dose,A,,B,\nnM,a,b,a,b"])
def test_replicates_stand_under_one_heading(header):
    assert [column.heading for column in read(under(header)).columns] == ["dose", "A", "A", "B", "B"]


@pytest.mark.parametrize(
    ("header", "rows"), [("dose,A,,B,", 0), ("dose,A,A,B,B", 0), ("dose,A,,B,\nnM,a,b,a,b", [0, 1])]
)
def test_replicates_in_a_frame_stand_under_one_heading(header, rows):
    frame = pd.read_csv(io.StringIO(under(header)), header=rows)
    assert [column.heading for column in from_frame(frame).columns] == ["dose", "A", "A", "B", "B"]


@pytest.mark.parametrize("above", ["Run 7,,", "Operator,Bob,"])
def test_a_title_or_a_detail_is_no_heading(above):
    assert [column.heading for column in read(under(f"{above}\nx,y,z")).columns] == ["x", "y", "z"]


def test_a_name_without_its_unit_finds_the_column_when_nothing_else_does():
    table = read(under("t1 (s),T [K],t (s),v / m/s,m,m (kg),a (m),a (cm),长度（cm）"))
    found = [table.column(key).name for key in ("t1", "T1", "T", "t", "v", "m", "长度")]
    assert found == ["t1 (s)", "t1 (s)", "T [K]", "t (s)", "v / m/s", "m", "长度（cm）"]
    with pytest.raises(InputError, match="more than one column"):
        table.column("a")


@pytest.mark.parametrize(
    ("header", "target", "expected"),
    [
        ("x,dx,y,dy", "y", "dy"),
        ("x,y,dx,dy", "y", "dy"),
        ("x,y,dx", "y", None),
        ("x,y", "y", None),
        ("t,v,xerr,yerr", "v", "yerr"),
        ("t,v,xerr", "v", None),
        ("t (s),v (m/s),u(t),u(v)", "v (m/s)", "u(v)"),
        ("t,err,v,err", "v", "err (2)"),
        ("t,err,v", "v", None),
        ("dose,mean,SD", "mean", "SD"),
        ("dose,mean,RSD", "mean", None),
        ("a,b,SD of b,SD of a", "a", "SD of a"),
        ("T1,T2,T1_err,T2_err", "T2", "T2_err"),
        ("x,y,σx,σy", "y", "σy"),
        ("电流,电压,电流误差,电压误差", "电压", "电压误差"),
    ],
)
def test_the_default_sds_are_the_targets_own(header, target, expected):
    assert default_sd_column(read(under(header)), target) == expected
