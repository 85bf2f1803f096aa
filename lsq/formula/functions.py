"""Every operator and function: its value, its derivative and its spellings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsq.formula.tree import ONE, TWO, ZERO, Constant, Node, Number, call


@dataclass(frozen=True)
class Function:
    value: Callable[..., Any]
    # From the call itself and its arguments, the partial derivative by each argument.
    slopes: Callable[..., tuple[Node, ...]]
    # `@` stands for the arguments. Operators have no spellings here, since theirs depend on precedence.
    latex: str = ""
    source: str = ""
    arity: int = 1
    smooth: bool = True


def _special(name: str) -> Callable[[Any], Any]:
    def value(u: Any) -> Any:
        from scipy import special

        return getattr(special, name)(u)

    return value


def _of(name: str) -> str:
    return name + r"\left(@\right)"


def _bell(u: Node) -> Node:
    return TWO / call("sqrt", Constant("pi")) * call("exp", -(u**TWO))


def _exceeds(u: Node, v: Node) -> Node:
    return (ONE + call("sign", u - v)) / TWO


OPERATORS = {
    "+": Function(np.add, lambda f, u, v: (ONE, ONE), arity=2),
    "-": Function(np.subtract, lambda f, u, v: (ONE, -ONE), arity=2),
    "*": Function(np.multiply, lambda f, u, v: (v, u), arity=2),
    # u/v² would overflow long before f/v does.
    "/": Function(np.divide, lambda f, u, v: (ONE / v, -(f / v)), arity=2),
    "^": Function(
        np.power, lambda f, u, v: (v * u ** (v - ONE), f if u == Constant("e") else f * call("ln", u)), arity=2
    ),
    "neg": Function(np.negative, lambda f, u: (-ONE,)),
}

FUNCTIONS = {
    "exp": Function(np.exp, lambda f, u: (f,), _of(r"\exp"), "np.exp"),
    "ln": Function(np.log, lambda f, u: (ONE / u,), _of(r"\ln"), "np.log"),
    "log10": Function(np.log10, lambda f, u: (ONE / (u * call("ln", Number(10.0))),), _of(r"\log_{10}"), "np.log10"),
    "log2": Function(np.log2, lambda f, u: (ONE / (u * call("ln", TWO)),), _of(r"\log_{2}"), "np.log2"),
    "sqrt": Function(np.sqrt, lambda f, u: (ONE / (TWO * f),), r"\sqrt{@}", "np.sqrt"),
    "cbrt": Function(np.cbrt, lambda f, u: (ONE / (Number(3.0) * f**TWO),), r"\sqrt[3]{@}", "np.cbrt"),
    "sin": Function(np.sin, lambda f, u: (call("cos", u),), _of(r"\sin"), "np.sin"),
    "cos": Function(np.cos, lambda f, u: (-call("sin", u),), _of(r"\cos"), "np.cos"),
    "tan": Function(np.tan, lambda f, u: (ONE + f**TWO,), _of(r"\tan"), "np.tan"),
    "asin": Function(np.arcsin, lambda f, u: (ONE / call("sqrt", ONE - u**TWO),), _of(r"\arcsin"), "np.arcsin"),
    "acos": Function(np.arccos, lambda f, u: (-ONE / call("sqrt", ONE - u**TWO),), _of(r"\arccos"), "np.arccos"),
    "atan": Function(np.arctan, lambda f, u: (ONE / (ONE + u**TWO),), _of(r"\arctan"), "np.arctan"),
    "sinh": Function(np.sinh, lambda f, u: (call("cosh", u),), _of(r"\sinh"), "np.sinh"),
    "cosh": Function(np.cosh, lambda f, u: (call("sinh", u),), _of(r"\cosh"), "np.cosh"),
    "tanh": Function(np.tanh, lambda f, u: (ONE / call("cosh", u) ** TWO,), _of(r"\tanh"), "np.tanh"),
    "erf": Function(_special("erf"), lambda f, u: (_bell(u),), _of(r"\operatorname{erf}"), "scipy.special.erf"),
    "erfc": Function(_special("erfc"), lambda f, u: (-_bell(u),), _of(r"\operatorname{erfc}"), "scipy.special.erfc"),
    "abs": Function(np.abs, lambda f, u: (call("sign", u),), r"\left|@\right|", "np.abs", smooth=False),
    "sign": Function(np.sign, lambda f, u: (ZERO,), _of(r"\operatorname{sign}"), "np.sign", smooth=False),
    "min": Function(
        np.minimum, lambda f, u, v: (_exceeds(v, u), _exceeds(u, v)), _of(r"\min"), "np.minimum", 2, smooth=False
    ),
    "max": Function(
        np.maximum, lambda f, u, v: (_exceeds(u, v), _exceeds(v, u)), _of(r"\max"), "np.maximum", 2, smooth=False
    ),
}

SYNONYMS = {"log": "ln", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "sgn": "sign"}
OPERATIONS = OPERATORS | FUNCTIONS
