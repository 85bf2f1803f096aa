"""One visitor's data and choices. Nothing here is shared between visitors."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import streamlit as st

from lsq.base import InputError
from lsq.data.examples import EXAMPLES, OPENING
from lsq.data.reader import read_bytes
from lsq.data.table import ReadOptions, Table
from lsq.model.build import build_problem
from lsq.model.problem import Problem
from lsq.model.spec import choose_model
from lsq.solvers.descent import Descent
from lsq.solvers.methods import Method
from lsq.solvers.result import Fit
from lsq.stats.inference import Inference
from lsq.ui.links import Settings, View, from_parameters, to_parameters
from lsq.wording import quoted

T = TypeVar("T")
SESSION_KEY = "lsq"
_LARGE = 5_000_000  # cells


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    data: bytes
    options: ReadOptions = ReadOptions()


class Session:
    table: Table
    settings: Settings

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self.example: str | None = None
        self.source: Source | None = None  # what the table was read from
        self.waiting: Source | None = None  # to be read in this run, where progress can be shown
        self.refused: Source | None = None  # kept, since an override on the Data page may yet read it
        self.refusal = ""
        self.complaint = ""  # about the last change of a setting
        self.loads = 0  # widget keys carry it, so that no widget outlives its table
        self.uploader = 0
        self.typed: dict[str, Any] = {}  # what was entered on the pages, for this table
        self._derived: dict[str, tuple[object, Any]] = {}

        given = dict(parameters)
        example = given.pop("example", OPENING)
        self.load_example(example if example in EXAMPLES else OPENING, given)
        if example not in EXAMPLES:
            self.link_notes.insert(0, f"The link's example {quoted(example)} does not exist, so this is the first.")

    def load_example(self, key: str, parameters: Mapping[str, str] | None = None) -> None:
        table = EXAMPLES[key].table()
        settings, notes = from_parameters(table, EXAMPLES[key].settings, parameters or {})
        self._adopt(table, settings, None)
        self.example, self.link_notes = key, notes
        self.uploader += 1
        plain = to_parameters(Settings(choose_model(table)))
        self._unspoken = plain.items() & to_parameters(from_parameters(table, EXAMPLES[key].settings, {})[0]).items()

    def read_waiting(self) -> None:
        """A file that cannot be read leaves the loaded data as it is."""
        if (source := self.waiting) is None:
            return
        try:
            table = read_bytes(source.data, source.name, source.options)
            if self.source and self.source.data is source.data and table.reading.sheet == self.table.reading.sheet:
                settings = self._carried_over(table)
            else:
                settings = self._safe_defaults(table)
        except InputError as error:
            if self.waiting is source:
                self.waiting, self.refused = None, source
                self.refusal = f"{quoted(source.name)} was not loaded. {error}"
        else:
            if self.waiting is source:  # or something newer arrived during the reading
                self._adopt(table, settings, source)

    def edit(self, table: Table) -> None:
        self.table, self.settings, self.example = table, self._carried_over(table), None

    def _carried_over(self, table: Table) -> Settings:
        model = self.settings.model
        if {model.target, *model.features, model.weights} <= {*table.names, None}:
            return self.settings
        return self._safe_defaults(table)

    def _safe_defaults(self, table: Table) -> Settings:
        """Only the method is kept from before."""
        return Settings(choose_model(table), view=View(self.settings.view.method))

    def _adopt(self, table: Table, settings: Settings, source: Source | None) -> None:
        self.table, self.settings, self.source = table, settings, source
        self.example, self.refused, self.refusal, self.link_notes = None, None, "", []
        self.typed, self._derived, self.waiting = {}, {}, None
        self.loads += 1

    def change(self, part: str, **changes: Any) -> None:
        """Change fields of one part of the settings; a bad value changes nothing and leaves a complaint."""
        try:
            changed = replace(getattr(self.settings, part), **changes)
        except InputError as error:
            self.complaint = str(error)
            return
        self.settings = replace(self.settings, **{part: changed})
        self.link_notes = []
        # A rate or a start means nothing on a different surface.
        if part == "model" and changes.keys() != {"excluded"}:
            self.change("descent", rate=None, steps=None, start=None)
        elif changes.keys() & {"scale", "optimizer", "loss", "batch_size"} and "rate" not in changes:
            self.change("descent", rate=None, **({"steps": None} if changes.keys() & {"loss", "batch_size"} else {}))

    def use(self, descent: Descent) -> None:
        self.settings = replace(self.settings, descent=descent)

    def link(self) -> dict[str, str]:
        """Empty for the user's own data, so that not even a column's name reaches a URL."""
        if self.example is None:
            return {}
        spoken = (item for item in to_parameters(self.settings).items() if item not in self._unspoken)
        return {"example": self.example, **dict(spoken)}

    def derive(self, slot: str, key: object, compute: Callable[[], T]) -> T:
        """The latest result for each slot.

        The key must hold all that `compute` reads: an interrupted run can still finish its work after
        the settings have changed.
        """
        entry = self._derived.get(slot)
        if entry is None or entry[0] != key:
            entry = self._derived[slot] = (key, compute())
        result: T = entry[1]
        return result

    @property
    def problem(self) -> Problem:
        table, model = self.table, self.settings.model

        def build() -> Problem:
            self._derived.clear()  # all of it came from the last problem
            if len(table) * len(table.columns) > _LARGE:
                gc.collect()  # finished pages hold the last problem's arrays in cycles
            return build_problem(table, model)

        problem = self.derive("problem", (table, model), build)
        start = self.settings.descent.start
        if start is not None and len(start) != problem.size:
            self.change("descent", start=None)  # an edit or an exclusion has changed the terms
        return problem

    @property
    def fit(self) -> Fit:
        return self.solved(self.settings.view.method)

    def solved(self, method: Method) -> Fit:
        problem = self.problem
        solver = method.solver(self.settings.descent, self.settings.recursive)
        return self.derive(method, (problem, solver), lambda: solver.solve(problem))

    @property
    def inference(self) -> Inference:
        return Inference(self.problem, self.settings.view.robust, self.settings.view.level)


def session() -> Session:
    if SESSION_KEY not in st.session_state:
        st.session_state[SESSION_KEY] = Session(st.query_params.to_dict())
    current: Session = st.session_state[SESSION_KEY]
    return current
