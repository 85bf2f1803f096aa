"""Least squares on your own file: `fit(read_table("data.csv"), y="y", x=["x"])`."""

from lsq import python_version  # noqa: F401 - it must run before anything that an old Python cannot import
from lsq.api import fit
from lsq.base import InputError
from lsq.data.reader import read_table
from lsq.data.table import Table
from lsq.result import Result

__all__ = ["InputError", "Result", "Table", "fit", "read_table"]
