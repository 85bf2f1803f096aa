"""What `lsq.fit` returns."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from lsq.base import InputError
from lsq.present.files.page import Page
from lsq.project.presentation import Presentation
from lsq.solve.descent.gradient_descent import Descent
from lsq.solve.fit import Fit, finite
from lsq.stats.calibration import Calibration
from lsq.stats.derived_values import derived_values
from lsq.stats.groups import comparison_sentence, comparisons, group_fits
from lsq.stats.inference import Inference, Uncertainty
from lsq.stats.prediction import Predictions
from lsq.stats.test_error import held_out
from lsq.wording import quoted

Place: TypeAlias = str | PathLike[str]
_ALWAYS = ("rows_used", "terms", "coefficients", "std_errors", "p_values", "r_squared", "mse", "notes")
_IF_ASKED = (
    "predictions",
    "test_mse",
    "chi_squared",
    "reduced_chi_squared",
    "derived",
    "groups",
    "group_tests",
    "calibrations",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Fit):
    """A Fit with its uncertainty. The attributes are the fields that `lsq fit --json` prints."""

    uncertainty: Uncertainty
    descent_settings: Descent
    remarks: tuple[str, ...] = ()
    predicted: Predictions | None = None
    calibrated: tuple[Calibration, ...] = ()

    @classmethod
    def of(cls, fit: Fit, **more: Any) -> Self:
        return cls(**{field.name: getattr(fit, field.name) for field in fields(fit)}, **more)

    @cached_property
    def inference(self) -> Inference:
        return Inference(self, self.uncertainty)

    @property
    def std_errors(self) -> list[float | None]:
        return self.per_term(self.inference.std_errors)

    @property
    def p_values(self) -> list[float | None]:
        return self.per_term(self.inference.p_values)

    @property
    def notes(self) -> list[str]:
        tests = [comparison_sentence(name, test, self.uncertainty.level) for name, test in comparisons(self).items()]
        return [
            *super().notes,
            *self.remarks,
            *self.inference.notes,
            *tests,
            *(self.predicted.notes if self.predicted else ()),
        ]

    @property
    def predictions(self) -> list[dict[str, Any]] | None:
        if self.predicted is None:
            return None
        given = self.predicted.inputs
        cells = zip(*(_plain(given.iloc[:, j]) for j in range(given.shape[1])), strict=True)
        return [
            {key: (value or None) if key == "note" else finite(value) for key, value in row.items()}
            | {"columns": dict(zip(given.columns, own, strict=True))}
            for row, own in zip(self.predicted.results.to_dict("records"), cells, strict=True)
        ]

    @property
    def test_mse(self) -> float | None:
        """On the new rows if they hold the target, or else on the held-out ones."""
        if self.predicted and self.predicted.test_mse is not None:
            return finite(self.predicted.test_mse)
        held = held_out(self.model)
        return finite(held.error(self.model, self.solution)) if held else None

    @property
    def chi_squared(self) -> float | None:
        return finite(self.inference.chi_squared[0]) if self.inference.has_sds else None

    @property
    def reduced_chi_squared(self) -> float | None:
        return finite(self.inference.chi_squared[1]) if self.inference.has_sds else None

    @cached_property
    def derived(self) -> list[dict[str, Any]] | None:
        found = derived_values(self.inference)
        return [
            {"name": one.name, "value": finite(one.value), "std_error": finite(one.std_error)} for one in found
        ] or None

    @property
    def groups(self) -> list[dict[str, Any]] | None:
        return [
            {"level": one.group.level, "rows_used": one.group.rows, "terms": one.group.names}
            | {"coefficients": list(map(finite, one.estimates)), "std_errors": list(map(finite, one.std_errors))}
            for one in group_fits(self.inference)
        ] or None

    @property
    def group_tests(self) -> dict[str, Any] | None:
        tests = comparisons(self).items()
        return {
            name: {"f": finite(test.f), "df": list(test.freedom), "p": finite(test.p)} for name, test in tests
        } or None

    @property
    def calibrations(self) -> list[dict[str, Any]] | None:
        column = self.model.features[0].column
        return [
            {"name": one.sample.name, "readings": list(one.sample.readings)}
            | dict(
                zip(
                    ("x", "lower", "upper"),
                    _plain(column.shown(np.array([one.estimate, one.lower, one.upper]))),
                    strict=True,
                )
            )
            | {"note": one.note or None}
            for one in self.calibrated
        ] or None

    def to_dict(self) -> dict[str, Any]:
        asked = {key: value for key in _IF_ASKED if (value := getattr(self, key)) is not None}
        return {"status": self.status.value} | {key: getattr(self, key) for key in _ALWAYS} | asked

    # What follows imports the drawing libraries only when asked, since they are slow to load.

    def _repr_html_(self) -> str:
        from lsq.present import markup

        parts = [markup.paragraph(self.equation), markup.term_table(self.inference), *map(markup.paragraph, self.notes)]
        return "".join(parts)

    def playground(self, path: Place | None = None) -> Page:
        from lsq.present.files.playground import playground

        return _saved(playground(self.model, self.descent_settings), path)

    def report(self, path: Place | None = None, **style: Any) -> Page:
        from lsq.present.files.report import report

        return _saved(report(self.inference, self.predicted, self.calibrated, _presentation(style)), path)

    def figure(self, path: Place, **style: Any) -> None:
        """SVG or PNG, by the ending of its name."""
        from lsq.present.files.figure import figure

        if (kind := Path(path).suffix.lower()[1:]) not in ("svg", "png"):
            raise InputError("A figure's name must end in .svg or .png.")
        _write(path, figure(self.inference, _presentation(style), kind, self.predicted))

    def script(self, path: Place) -> None:
        """A zip of a Python script and the cleaned data."""
        from lsq.present.files.script import script_bundle

        _write(path, script_bundle(self.inference))

    def tables(self, folder: Place, **style: Any) -> None:
        from lsq.present.files.csv_files import all_tables, to_csv

        semicolons = _presentation(style).uses_semicolons(self.model.rows.table)
        for name, make in all_tables(self.inference, self.predicted, self.calibrated).items():
            _write(Path(folder, f"{name}.csv"), to_csv(make(), semicolons))


def _presentation(style: dict[str, Any]) -> Presentation:
    if unknown := style.keys() - Presentation().keywords().keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Presentation.from_keywords(style)


def _plain(cells: Iterable[Any]) -> list[Any]:
    """As JSON can hold them."""
    return [
        finite(cell)
        if isinstance(cell, float)
        else None
        if cell is None or str(cell) == "NaT"
        else str(cell).removesuffix(" 00:00:00")
        for cell in cells
    ]


def _saved(page: Page, path: Place | None) -> Page:
    if path is not None:
        _write(path, page.encode())
    return page


def _write(path: Place, data: bytes) -> None:
    try:
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write {quoted(Path(path).name)}: {error.strerror}.") from None
