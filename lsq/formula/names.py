"""What a name means, and when it is more likely a slip than a parameter."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass

from lsq.formula.functions import FUNCTIONS, SYNONYMS
from lsq.formula.tokens import FormulaError, Role, Token, is_name
from lsq.formula.tree import CONSTANTS, Column, Constant, Node, Parameter
from lsq.wording import quoted

_GREEK_LETTERS = (
    "alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ "
    "sigma σ tau τ upsilon υ phi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ "
    "Psi Ψ Omega Ω"
)
GREEK = dict(zip(_GREEK_LETTERS.split()[::2], _GREEK_LETTERS.split()[1::2], strict=True))

# A name that reads as one mathematical symbol: a, tau, b2, k_on, Vmax.
_LETTER = rf"(?:[^\W\d_]|{'|'.join(GREEK)})[0-9₀-₉]*"
_SYMBOL = re.compile(rf"{_LETTER}(_\w+|max|min|inf)?")
_BARE_SYMBOL = re.compile(_LETTER)


@dataclass(frozen=True)
class Scope:
    columns: Collection[str]
    feature: str | None
    # If closed, any other name is a mistake and not a parameter. The message calls the names `noun`.
    closed: bool = False
    noun: str = "column"
    advice: str = ""

    def function(self, token: Token, before_bracket: bool) -> str | None:
        """The key of the function that it names. Without a bracket, `min`, `sd` or a column `abs` is a value."""
        name = token.text
        if token.role is not Role.NAME:
            return None
        if before_bracket and not _is_glued_call(name):
            name = name.lower()
        name = SYNONYMS.get(name, name)
        if name not in FUNCTIONS:
            return None
        return name if before_bracket or (FUNCTIONS[name].bare and token.text not in self.columns) else None

    def value(self, token: Token, following: Token) -> Node:
        name = token.text
        if name in self.columns:
            return Column(name)
        if token.role is Role.QUOTED:
            raise self.unknown(token)
        if name == "x" and self.feature is not None:
            return Column(self.feature)
        if name in CONSTANTS or name == "π":
            return Constant("pi" if name == "π" else name)
        if following.is_symbol("(") and (name == "gamma" or not _SYMBOL.fullmatch(name)):
            raise FormulaError(_not_a_function(name), token.span)
        if self.closed:
            raise self.unknown(token)
        if self.is_glued(name) or (following.is_symbol("^") and _ends_with_letter(name, "e")):
            first, last = name[:-1], name[-1]
            raise FormulaError(
                f"{quoted(name)} looks like a product. Write {first}*{last}, or {first}_{last} for one parameter.",
                token.span,
            )
        return Parameter(name)

    def unknown(self, token: Token) -> FormulaError:
        by_lower_case = {name.lower(): name for name in self.columns}
        typed = token.text.lower()
        close = difflib.get_close_matches(typed, by_lower_case, 1)
        close = close or [name for name in by_lower_case if name.startswith((f"{typed} ", f"{typed}("))]
        hint = f" Did you mean {quoted(spell_name(by_lower_case[close[0]]))}?" if close else self.advice
        return FormulaError(f"There is no {self.noun} {quoted(token.text)}.{hint}", token.span)

    def is_glued(self, name: str) -> bool:
        """Whether the name is a symbol run into a one-letter variable, as in `bx` or `kt`."""
        last = name[-1]
        is_variable = last in self.columns or (last == "x" and self.feature is not None)
        return is_variable and last.isalpha() and _ends_with_letter(name, last)


def spell_name(name: str) -> str:
    """A column's name as it is typed in a formula."""
    return name if is_name(name) else "`" + name.replace("`", "``") + "`"


def _ends_with_letter(name: str, letter: str) -> bool:
    return name.endswith(letter) and name not in GREEK and bool(_BARE_SYMBOL.fullmatch(name[:-1]))


def _is_glued_call(name: str) -> bool:
    """`Asin(…)` is far more often A·sin than an arcsine."""
    return name[0].isupper() and name[1:] in FUNCTIONS


def _not_a_function(name: str) -> str:
    for cut in range(1, len(name)):
        if (name[cut:] in FUNCTIONS or name[cut:] in SYNONYMS) and _BARE_SYMBOL.fullmatch(name[:cut]):
            return f"{quoted(name)} is not a function. Did you mean {name[:cut]}*{name[cut:]}(…)?"
    close = difflib.get_close_matches(name.lower(), [*FUNCTIONS, *SYNONYMS], 1, cutoff=0.7)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"{quoted(name)} is not a function.{hint} To multiply, put * before the bracket."
