"""The command's flags, made from the declared settings."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from lsq.settings import Setting


def add_flags(group: Any, settings: Iterable[Setting]) -> None:
    """Each is stored under its field's name. One that is not given stays out of the namespace."""
    for own in settings:
        options: dict[str, Any] = {"metavar": own.metavar or None}
        if own.kind is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif own.choices:
            options["choices"] = [str(choice) for choice in own.choices]
        elif own.is_nested or own.item:
            options["action"] = "append"
        elif own.kind is not str:
            options["type"] = _parser_of(own)
        group.add_argument(own.flag, dest=own.name, help=own.help.replace("%", "%%") or None, **options)


def _parser_of(own: Setting) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            return own.parse(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"must be a {'whole ' if own.kind is int else ''}number") from None

    return parse


def given_values(given: Mapping[str, Any], settings: Iterable[Setting]) -> dict[str, Any]:
    """By field name. A repeated KEY=VALUE flag makes a dict."""
    values = {own.name: (own, given[own.name]) for own in settings if own.name in given}
    return {
        name: dict(entry.rpartition("=")[::2] for entry in value) if own.is_nested else own.accept(value)
        for name, (own, value) in values.items()
    }
