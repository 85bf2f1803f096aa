"""How the figure and the tables are to look."""

from dataclasses import dataclass
from enum import StrEnum

from lsq.data.table import Table
from lsq.settings import Settings, setting

TABLE_NAMES = ("coefficients", "rows", "groups", "predictions", "calibration")


class Chart(StrEnum):
    FIT = "fit"
    COST = "cost"
    MAP = "map"
    SURFACE = "surface"


@dataclass(frozen=True)
class Presentation(Settings):
    title = "figure and tables"
    place = "on the Export page"

    chart: Chart = setting(Chart.FIT, "Figure", "what the figure shows; default: fit")
    heading: str = setting("", "Title", metavar="TEXT", keyword="title")
    x_label: str = setting("", "Label for x", metavar="TEXT")
    y_label: str = setting("", "Label for y", metavar="TEXT")
    log_x: bool = setting(False, "Log x")
    log_y: bool = setting(False, "Log y")
    bands: bool = setting(True, "Bands")
    residuals: bool = setting(False, "Residuals", "add a panel of residuals")
    equation: bool = setting(True, "Equation")
    semicolons: bool | None = setting(None, "Semicolons and decimal commas", "default: if the file has decimal commas")

    def uses_semicolons(self, table: Table) -> bool:
        return table.reading.decimal == "," if self.semicolons is None else self.semicolons
