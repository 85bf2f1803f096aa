"""Every setting, and its spelling in a link."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from lsq.base import InputError
from lsq.data.table import Table
from lsq.model.build import build_problem
from lsq.model.spec import Model, Weighting, choose_model
from lsq.solvers.descent import Descent
from lsq.solvers.losses import Cost, LossName
from lsq.solvers.methods import Method
from lsq.solvers.optimizers import OptimizerName
from lsq.solvers.recursive import Recursive
from lsq.teach.comparison import Lineup
from lsq.wording import quoted

LEVELS = (0.8, 0.9, 0.95, 0.99)
MOST_PASSES = 1_000


@dataclass(frozen=True)
class View:
    method: Method = Method.GD
    log_loss: bool = False
    axes: tuple[str, ...] = ()
    lineup: Lineup = Lineup.RATES
    passes: int = 70
    robust: bool = False
    level: float = 0.95

    def __post_init__(self) -> None:
        if self.level not in LEVELS or not 1 <= self.passes <= MOST_PASSES:
            raise InputError("That is out of range.")


@dataclass(frozen=True)
class Settings:
    model: Model
    descent: Descent = Descent()
    recursive: Recursive = Recursive()
    view: View = View()


def _flag(text: str) -> bool:
    return bool(["0", "1"].index(text))


def _optional(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: None if text == "auto" else parse(text)


def _several(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: tuple(parse(part) for part in text.split(",") if part)


# By parameter: the Model field that it shows, and its parser. The names are choose_model's keywords.
_MODEL: dict[str, tuple[str, Callable[[str], Any]]] = {
    "y": ("target", str),
    "x": ("features", _several(str)),
    "intercept": ("intercept", _flag),
    "degree": ("degree", int),
    "log": ("logged", _several(str)),
    "weights": ("weights", _optional(str)),
    "weighting": ("weighting", Weighting),
    "exclude": ("excluded", _several(int)),
}
# By parameter: the part of Settings that has a field of that name, and its parser.
_OTHERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "method": ("view", Method),
    "rate": ("descent", _optional(float)),
    "steps": ("descent", _optional(int)),
    "start": ("descent", _optional(_several(float))),
    "scale": ("descent", _flag),
    "cost": ("descent", Cost),
    "optimizer": ("descent", OptimizerName),
    "loss": ("descent", LossName),
    "batch_size": ("descent", _optional(int)),
    "seed": ("descent", int),
    "decay": ("descent", _flag),
    "forgetting": ("recursive", float),
    "log_loss": ("view", _flag),
    "axes": ("view", _several(str)),
    "lineup": ("view", Lineup),
    "passes": ("view", int),
    "robust": ("view", _flag),
    "level": ("view", float),
}


def _spell(value: object) -> str:
    if isinstance(value, tuple | frozenset):
        return ",".join(map(_spell, sorted(value) if isinstance(value, frozenset) else value))
    return "auto" if value is None else str(int(value) if isinstance(value, bool) else value)


def to_parameters(settings: Settings) -> dict[str, str]:
    model = {name: getattr(settings.model, field) for name, (field, _) in _MODEL.items()}
    others = {name: getattr(getattr(settings, part), name) for name, (part, _) in _OTHERS.items()}
    return {name: _spell(value) for name, value in (model | others).items()}


def _parse(table: Table, parameters: Mapping[str, str]) -> Settings:
    keywords = {name: _MODEL[name][1](text) for name, text in parameters.items() if name in _MODEL}
    settings = Settings(choose_model(table, **keywords))
    for name in parameters.keys() - _MODEL.keys():
        part, parse = _OTHERS[name]
        settings = replace(settings, **{part: replace(getattr(settings, part), **{name: parse(parameters[name])})})
    return settings


def from_parameters(table: Table, defaults: Mapping[str, str], given: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """The settings, and a note for each parameter that had to fall back to its default."""
    accepted, notes = dict(defaults), []
    order = [*_MODEL, *_OTHERS]
    for name in sorted(given, key=lambda name: order.index(name) if name in order else -1):
        trial = accepted | {name: given[name]}
        try:
            settings = _parse(table, trial)
            problem = build_problem(table, settings.model)
            if name in _MODEL and len(settings.descent.start or ()) != problem.size:
                trial.pop("start", None)  # the example's own start belongs to its own model
            _parse(table, trial).descent.plan(problem)
        except (ValueError, KeyError, OverflowError):
            notes.append(f"The link's {quoted(f'{name}={given[name]}')} cannot be used, so the default applies.")
        else:
            accepted = trial
    return _parse(table, accepted), notes
