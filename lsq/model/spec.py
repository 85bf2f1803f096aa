"""What to fit, in the names of a table's columns."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lsq.base import MAX_DEGREE, InputError
from lsq.data.defaults import default_feature, default_target
from lsq.data.table import Table
from lsq.formula import Formula, parse
from lsq.model.named_curves import NAMED_CURVES
from lsq.model.parameters import read_entries
from lsq.model.table_formulas import pointing_at
from lsq.model.variable import DAYS_PER, SEASONS
from lsq.settings import Settings, setting
from lsq.wording import quoted

_LONGEST_RANGE = 100_000
_ANY_FEATURE = " x"  # stands for the first feature before it is chosen; no column's name starts with a space


class Weighting(StrEnum):
    COLUMN = "column"
    SD = "sd"
    INVERSE = "1/x"
    INVERSE_SQUARE = "1/x2"

    @property
    def power(self) -> int:
        return {"column": 1, "sd": -2, "1/x": -1, "1/x2": -2}[self.value]

    @property
    def by_feature(self) -> bool:
        return self in (Weighting.INVERSE, Weighting.INVERSE_SQUARE)


def read_lines(given: object) -> Iterator[int]:
    """From a number, or from text such as "7, 12, 70-151"."""
    if isinstance(given, int):
        yield given
        return
    for entry in re.sub(r"\s*([-–]|\.\.)\s*", "-", str(given)).replace(",", " ").replace(";", " ").split():
        if not (found := re.fullmatch(r"(\d{1,9})(?:\.0|-(\d{1,9}))?", entry, re.ASCII)):
            raise InputError(f"{quoted(entry)} is not a line number, or a range such as 70-151.")
        first, last = sorted([int(found[1]), int(found[2] or found[1])])
        if last - first >= _LONGEST_RANGE:
            raise InputError(
                ModelSpec.advice("where", f"A range can hold {_LONGEST_RANGE:,} lines. For more, filter the rows")
            )
        yield from range(first, last + 1)


@dataclass(frozen=True)
class ModelSpec(Settings):
    title = "model"
    place = "in the sidebar"

    target: str = setting("", "Target (y)", "the target", "COL", keyword="y")
    features: tuple[str, ...] = setting((), "Features (x)", "a feature; repeat for several", "COL", keyword="x")
    intercept: bool = setting(True, "Intercept")
    degree: int = setting(1, "Polynomial degree", "powers of each numeric feature", "N")
    logged: tuple[str, ...] = setting(
        (), "Take the logarithm of", "use the natural logarithm of a feature or the target", "COL", keyword="log"
    )
    weights: str | None = setting(None, "From the column", "the column that the weights come from", "COL")
    weighting: Weighting = setting(Weighting.COLUMN, "Weights", "how the weights follow from that column")
    excluded: frozenset[int] = setting(
        frozenset(),
        "Exclude by line number",
        "leave out lines, such as 7 or 70-151",
        "LINE",
        keyword="exclude",
        read=read_lines,
    )
    computed: tuple[str, ...] = setting(
        (), "New column", 'such as "T2 = T^2"; repeat', "NAME=FORMULA", keyword="column"
    )
    where: str = setting("", "Keep only the rows where", 'keep only some rows, as in "year >= 2000"', "CONDITION")
    curve: str = setting("", "Model", f"a formula, or one of: {', '.join(NAMED_CURVES)}", "FORMULA|NAME")
    fix: tuple[str, ...] = setting((), "Fix at", "hold a curve's parameter", "NAME=VALUE", read=read_entries)
    bound: tuple[str, ...] = setting((), "Bounds", "either end may be empty", "NAME=LOW:HIGH", read=read_entries)
    by: str | None = setting(None, "A separate fit for each", "give each level its own line or curve", "COL")
    season: str | None = setting(None, "Season", "add a level for each month, weekday or hour", choices=SEASONS)
    time_unit: str | None = setting(None, "Count time in", "default: day", choices=DAYS_PER)  # None suits the span
    ridge: float = setting(0.0, "Ridge", "the weight of the squared standardised coefficients", "A")
    holdout: float = setting(0.0, "Hold out for testing", "the share of rows to set aside", "SHARE")
    seed: int = setting(0, "Shuffle seed", "for batches and for held-out rows", "N")

    def __post_init__(self) -> None:
        self.check_choices()
        if self.degree not in range(1, MAX_DEGREE + 1):
            raise InputError(f"The degree must be a whole number from 1 to {MAX_DEGREE}.")
        if not 0 <= self.ridge <= 1e100:
            raise InputError("The ridge strength must be zero or a positive number.")
        if not 0 <= self.holdout < 1:
            raise InputError("The share of rows to hold out must be at least 0 and below 1, such as 0.2.")
        if not 0 <= self.seed < 2**32 or self.seed % 1:
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}.")

    @property
    def has_relative_sds(self) -> bool:
        """An SD is in the target's unit, so that of its logarithm is SD / y."""
        return self.weighting is Weighting.SD and self.target in self.logged

    def in_names(self, name: Callable[[str], str]) -> "ModelSpec":
        """With each column that it names put through `name`."""
        return replace(
            self,
            target=self.target and name(self.target),
            features=tuple(map(name, self.features)),
            logged=tuple(map(name, self.logged)),
            weights=self.weights and name(self.weights),
            by=self.by and name(self.by),
        )

    def tidied(self) -> "ModelSpec":
        """Without the choices that belonged to a column which has left the model, or changed its role."""
        by = None if self.by == self.target else self.by
        features = tuple(name for name in self.features if name not in (self.target, by))
        logged = tuple(name for name in self.logged if name in (self.target, *(() if self.curve else features)))
        spec = replace(self, features=features, logged=logged, by=by)
        if self.curve:
            spec = replace(spec, degree=1, intercept=True, season=None, ridge=0.0)
        else:
            spec = replace(spec, fix=(), bound=())
        if self.weights == self.target or (self.weighting.by_feature and self.weights not in features):
            return replace(spec, weights=None, weighting=Weighting.COLUMN)
        return spec


def choose_columns(table: Table, asked: ModelSpec) -> ModelSpec:
    """Resolve positions and loose spellings, and pick the columns that were not given.

    The table already has its computed columns.
    """
    asked = replace(asked, curve=_curve_key(asked.curve))
    asked = _as_the_formula_says(table, asked.in_names(lambda key: table.column(key).name))
    features, weights = tuple(name for name in asked.features if name != asked.by), asked.weights
    if weights is None and asked.weighting is Weighting.SD:
        raise InputError(ModelSpec.advice("weights", "Name the column of standard deviations"))
    taken = {*features, asked.by, None if asked.weighting.by_feature else weights}
    target = asked.target or default_target(table, taken | set(_named_in(table, asked.curve)))
    features = features or (default_feature(table, {*taken, target}),)
    if stray := set(asked.logged) - {target, *features}:
        raise InputError(f"{quoted(min(stray))} is not in the model, so its logarithm cannot be used.")
    if asked.weighting.by_feature and weights is None:
        weights = features[0]
    excluded = rows_among(table, asked.excluded)
    return replace(
        asked, target=target, features=features, degree=int(asked.degree), weights=weights, excluded=excluded
    )


def _curve_key(curve: str) -> str:
    """The app's names for the models work as well as the keys."""
    wanted = curve.strip().lower()
    if wanted in ("line", "polynomial"):
        raise InputError(ModelSpec.advice("degree", f"A {wanted} needs no curve. Leave that out, and give its degree"))
    return next((key for key, named in NAMED_CURVES.items() if wanted in (key, named.title.lower())), curve)


def _typed_formula(table: Table, curve: str) -> Formula | None:
    if not curve or curve in NAMED_CURVES:
        return None
    with pointing_at(curve):
        return parse(curve, table.names, _ANY_FEATURE)


def _named_in(table: Table, curve: str) -> tuple[str, ...]:
    formula = _typed_formula(table, curve)
    return formula.columns if formula else ()


def _as_the_formula_says(table: Table, asked: ModelSpec) -> ModelSpec:
    """A formula may name its target and its features itself."""
    formula = _typed_formula(table, asked.curve)
    if formula is None:
        return asked
    target = asked.target or (formula.target if formula.target in table.names else None) or ""
    return replace(
        asked, target=target, features=asked.features or (() if _ANY_FEATURE in formula.columns else formula.columns)
    )


def rows_among(table: Table, lines: frozenset[int]) -> frozenset[int]:
    """A range may pass over lines that hold no row, but it has to hold one."""
    if not lines:
        return lines
    asked = np.array(sorted(lines))
    is_row = np.isin(asked, table.lines)
    starts = np.flatnonzero(np.diff(asked, prepend=-2) > 1)
    if not (found := np.logical_or.reduceat(is_row, starts)).all():
        raise InputError(f"Line {asked[starts[found.argmin()]]} is not a row of the data.")
    return frozenset(asked[is_row].tolist())
