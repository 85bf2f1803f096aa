"""Text into tokens, and the error that points at a place in it."""

import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from lsq.base import InputError
from lsq.wording import quoted

Span = tuple[int, int]


class FormulaError(InputError):
    """`spans` are the (start, end) slices of the text to point at. One may start at the text's end."""

    def __init__(self, message: str, *spans: Span) -> None:
        super().__init__(message)
        self.spans = spans


class Role(Enum):
    NUMBER = auto()
    NAME = auto()
    QUOTED = auto()
    TEXT = auto()
    SUPERSCRIPT = auto()
    SYMBOL = auto()
    END = auto()


@dataclass(frozen=True)
class Token:
    role: Role
    text: str
    span: Span

    def is_symbol(self, *symbols: str) -> bool:
        return self.role is Role.SYMBOL and self.text in symbols


_LOOKALIKES = str.maketrans("−–—‐‑－×·⋅∙•∗＊÷∕⁄／＋＾ˆ（）＝，", "------*******////+^^()=,")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_SUPERSCRIPT = re.compile("[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_QUOTED = re.compile("`((?:[^`]|``)*)`")
_SYMBOL = re.compile(r"\*\*|[-+*/^()\[\]{},=]")
_PHRASE = re.compile(r"[^\W\d]\w*([ .]\w+)+")
# Nobody means 2020-01-31 as a subtraction, so it is a date without quotes too.
_TEXT = re.compile(
    r"""'((?:[^']|'')*)'|"([^"]*)"|‘([^’]*)’|“([^”]*)”|(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)(?![\w.])"""
)
_LOGIC = re.compile(r"[<>=!]=|<>|&&?|\|\|?|[<>=!≤≥≠]")
_LOGIC_SYNONYMS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "!": "not"}
_LOGIC_SYNONYMS |= {"&": "and", "&&": "and", "|": "or", "||": "or"}
_KEYWORDS = ("and", "or", "not", "in")


def is_name(text: str) -> bool:
    return bool(text) and _name_end(text, 0) == len(text)


def tokenize(text: str, columns: Collection[str], start: int = 0, conditions: bool = False) -> list[Token]:
    """With `conditions`, comparisons, logical words and quoted text are tokens too."""
    plain = text.translate(_LOOKALIKES)
    # Without these, a column called `sale price` would be read as the product of two parameters.
    phrases = sorted((name for name in columns if name in text and _PHRASE.fullmatch(name)), key=len, reverse=True)
    tokens, at = [], start
    while at < len(text):
        if text[at].isspace() or text[at] in "\u200b\ufeff":
            at += 1
            continue
        token = (conditions and _condition_token_at(text, plain, at)) or _token_at(text, plain, at, phrases)
        if conditions and token.role is Role.NAME and token.text.lower() in _KEYWORDS and token.text not in columns:
            token = replace(token, role=Role.SYMBOL, text=token.text.lower())
        tokens.append(token)
        at = token.span[1]
    return [*tokens, Token(Role.END, "", (len(text), len(text) + 1))]


def _condition_token_at(text: str, plain: str, at: int) -> Token | None:
    if found := _TEXT.match(text, at):
        content = next(group for group in found.groups() if group is not None)
        return Token(Role.TEXT, content.replace("''", "'") if text[at] == "'" else content, found.span())
    if text[at] in "'\"‘“":
        raise FormulaError("This quote is never closed.", (at, at + 1))
    if found := _LOGIC.match(plain, at):
        return Token(Role.SYMBOL, _LOGIC_SYNONYMS.get(found[0], found[0]), found.span())
    return None


def _token_at(text: str, plain: str, at: int, phrases: list[str]) -> Token:
    for phrase in phrases:
        end = at + len(phrase)
        if text.startswith(phrase, at) and not (end < len(text) and _continues_name(text[end])):
            return Token(Role.QUOTED, phrase, (at, end))
    if found := _NUMBER.match(plain, at):
        if math.isinf(float(found[0])):
            raise FormulaError(f"The number {quoted(found[0])} is too large.", found.span())
        return Token(Role.NUMBER, found[0], found.span())
    if found := _SYMBOL.match(plain, at):
        return Token(Role.SYMBOL, "^" if found[0] == "**" else found[0], found.span())
    if found := _SUPERSCRIPT.match(text, at):
        return Token(Role.SUPERSCRIPT, found[0].translate(_SUPERSCRIPTS), found.span())
    if found := _QUOTED.match(text, at):
        return Token(Role.QUOTED, found[1].replace("``", "`"), found.span())
    if (end := _name_end(text, at)) > at:
        return Token(Role.NAME, text[at:end], (at, end))
    if text[at] == "√":
        return Token(Role.NAME, "sqrt", (at, at + 1))
    if text[at] == "`":
        raise FormulaError("This backtick is never closed.", (at, at + 1))
    if text[at] == "|":
        raise FormulaError("Write an absolute value as abs(…).", (at, at + 1))
    shown = quoted(text[at]) if text[at].isprintable() else "This invisible character"
    raise FormulaError(
        f"{shown} has no meaning here. If it is part of a column's name, put the name in backticks.", (at, at + 1)
    )


def _name_end(text: str, at: int) -> int:
    if text[at] == "π":
        return at + 1
    if not _is_letter(text[at]):
        return at
    while at < len(text) and _continues_name(text[at]):
        at += 1
    return at


def _is_letter(character: str) -> bool:
    raised = unicodedata.decomposition(character).startswith("<super>")
    return character == "_" or (character.isalpha() and character not in "πˆ" and not raised)


def _continues_name(character: str) -> bool:
    is_accent = unicodedata.category(character) in ("Mn", "Mc")
    return _is_letter(character) or is_accent or character in "0123456789" + _SUBSCRIPTS
