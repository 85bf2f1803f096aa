"""What `lsq.fit` returns."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lsq.base import InputError
from lsq.present.files.page import Page
from lsq.project.presentation import Presentation
from lsq.run import Run
from lsq.solve.fit import finite
from lsq.stats.derived_values import derived_values
from lsq.stats.groups import comparison_sentence, comparisons, group_fits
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


class Result:
    """The attributes are the fields that `lsq fit --json` prints."""

    def __init__(self, run: Run, remarks: Sequence[str] = ()) -> None:
        self._run, self._remarks = run, remarks
        fit = self._fit = run.fit
        self.inference, self._predicted, self._calibrated = run.inference, run.predictions, run.calibrations
        self.status, self.rows_used, self.terms, self.trace = fit.status, fit.rows_used, fit.terms, fit.trace
        self.coefficients = fit.coefficients

    def __str__(self) -> str:
        from lsq.present.terminal import as_text

        return as_text(self)

    @property
    def equation(self) -> str:
        return self._fit.equation

    @property
    def mse(self) -> float | None:
        return self._fit.mse

    @property
    def r_squared(self) -> float | None:
        return self._fit.r_squared

    @property
    def std_errors(self) -> list[float | None]:
        return self._fit.per_term(self.inference.std_errors)

    @property
    def p_values(self) -> list[float | None]:
        return self._fit.per_term(self.inference.p_values)

    @property
    def notes(self) -> list[str]:
        tests = [comparison_sentence(name, test, self.inference.level) for name, test in comparisons(self._fit).items()]
        return [
            *self._fit.notes,
            *self._remarks,
            *self._run.unknowns[1],
            *self.inference.notes,
            *tests,
            *(self._predicted.notes if self._predicted else ()),
        ]

    @property
    def predictions(self) -> list[dict[str, Any]] | None:
        if self._predicted is None:
            return None
        given = self._predicted.inputs
        cells = zip(*(_plain(given.iloc[:, j]) for j in range(given.shape[1])), strict=True)
        return [
            {key: (value or None) if key == "note" else finite(value) for key, value in row.items()}
            | {"columns": dict(zip(given.columns, own, strict=True))}
            for row, own in zip(self._predicted.results.to_dict("records"), cells, strict=True)
        ]

    @property
    def test_mse(self) -> float | None:
        """On the new rows if they hold the target, or else on the held-out ones."""
        if self._predicted and self._predicted.test_mse is not None:
            return finite(self._predicted.test_mse)
        held = held_out(self._fit.model)
        return finite(held.error(self._fit.model, self._fit.solution)) if held else None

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
        tests = comparisons(self._fit).items()
        return {
            name: {"f": finite(test.f), "df": list(test.freedom), "p": finite(test.p)} for name, test in tests
        } or None

    @property
    def calibrations(self) -> list[dict[str, Any]] | None:
        column = self._fit.model.features[0].column
        return [
            {"name": one.sample.name, "readings": list(one.sample.readings), "dilution": one.sample.dilution}
            | dict(
                zip(
                    ("x", "lower", "upper"),
                    _plain(column.shown(np.array([one.estimate, one.lower, one.upper]))),
                    strict=True,
                )
            )
            | {"note": one.note or None}
            for one in self._calibrated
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

        return _saved(playground(self._fit.model, self._run.project.descent, self._run.project.view.axes), path)

    def report(self, path: Place | None = None, **style: Any) -> Page:
        from lsq.present.files.report import report

        return _saved(report(self.inference, self._predicted, self._calibrated, _presentation(self._run, style)), path)

    def figure(self, path: Place, **style: Any) -> None:
        """SVG or PNG, by the ending of its name."""
        from lsq.present.files.figure import figure

        if (kind := Path(path).suffix.lower()[1:]) not in ("svg", "png"):
            raise InputError("A figure's name must end in .svg or .png.")
        _write(path, figure(self.inference, _presentation(self._run, style), kind, self._predicted))

    def script(self, path: Place) -> None:
        """A zip of a Python script and the cleaned data."""
        from lsq.present.files.script import script_bundle

        _write(path, script_bundle(self.inference))

    def tables(self, folder: Place, **style: Any) -> None:
        from lsq.present.files.csv_files import all_tables, to_csv

        semicolons = _presentation(self._run, style).uses_semicolons(self._fit.model.rows.table)
        for name, make in all_tables(self.inference, self._predicted, self._calibrated).items():
            _write(Path(folder, f"{name}.csv"), to_csv(make(), semicolons))


def _presentation(run: Run, style: dict[str, Any]) -> Presentation:
    if unknown := style.keys() - Presentation().keywords().keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Presentation.from_keywords(run.project.presentation.keywords() | style)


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
