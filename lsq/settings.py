"""How a setting is declared. Its keyword, flag, link parameter, saved form and name in messages all follow."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, TypeVar, get_type_hints

T = TypeVar("T")


@dataclass(frozen=True)
class Setting:
    label: str  # of its control in the app
    help: str = ""  # for the command
    metavar: str = ""
    keyword: str = ""  # of the library, if it is not the field's name
    flag: str = ""  # if it does not follow from the keyword
    parameter: str = ""  # in a link, if it is not the keyword
    name: str = ""
    kind: Any = None
    default: Any = None


def setting(default: T | Callable[[], T], label: str, help: str = "", metavar: str = "", **spellings: str) -> T:
    """A dataclass field that the user chooses. A default that is not hashable is given as its factory."""
    metadata = {"setting": Setting(label, help, metavar, **spellings)}
    if callable(default):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)


class Advice(str):
    """A message that a setting settles. As text it names the flag; `in_app` names the control."""

    in_app: str


def in_app(message: str | Exception) -> str:
    text = message.args[0] if isinstance(message, Exception) else message
    return text.in_app if isinstance(text, Advice) else str(text)


class Settings:
    """The base of a frozen dataclass of settings."""

    place: ClassVar[str] = "on the Fit page"  # where its controls are

    @classmethod
    def advice(cls, name: str, text: str, *values: str) -> Advice:
        """`text` ends in what to do, without a full stop. `values` are those to suggest for the flag."""
        group: type = cls
        own = declared(group)[name]
        flags = [f"{own.flag}{'=' if value.startswith('-') else ' '}{value}" for value in values] or [own.flag]
        advice = Advice(f"{text} ({' or '.join(flags)}).")
        advice.in_app = f"{text} {cls.place} (“{own.label}”)."
        return advice


@cache
def declared(group: type) -> dict[str, Setting]:
    """By field name, with every spelling filled in."""
    kinds, found = get_type_hints(group), {}
    for entry in fields(group):
        if own := entry.metadata.get("setting"):
            default = entry.default_factory() if callable(entry.default_factory) else entry.default
            keyword = own.keyword or entry.name
            found[entry.name] = replace(
                own,
                name=entry.name,
                kind=kinds[entry.name],
                default=default,
                keyword=keyword,
                flag=own.flag or f"--{'no-' if default is True else ''}{keyword.replace('_', '-')}",
                parameter=own.parameter or keyword,
            )
    return found
