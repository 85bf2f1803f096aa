"""lsq fits lines and curves to your own data: `fit("data.csv", y="y", x=["x"])`."""

from lsq import python_version  # noqa: F401, I001 - it must run before anything that an old Python cannot import

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsq.api import fit
    from lsq.base import InputError
    from lsq.data.reader import read_table
    from lsq.data.table import Table
    from lsq.result import Result

__all__ = ["InputError", "Result", "Table", "fit", "read_table"]
_HOMES = {"InputError": "base", "Result": "result", "Table": "data.table", "fit": "api", "read_table": "data.reader"}

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import a name when it is first used, so that the command can prepare before anything slow is loaded."""
        if name not in _HOMES:
            raise AttributeError(f"module 'lsq' has no attribute {name!r}")
        return getattr(import_module(f"lsq.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
