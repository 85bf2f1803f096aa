"""This finds the rows on which a condition holds or fails. Where a value it needs is missing, it does neither."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from lsq.base import Mask
from lsq.formula.program import Values, evaluate
from lsq.formula.spelling import numpy_source
from lsq.formula.tree import Call, Column, Node, Text, call

_OPPOSITES = {"and": "or", "==": "!=", "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_TESTS: dict[str, Callable[..., Mask]] = {
    "==": np.equal,
    # NaN differs from everything, but is neither less nor greater.
    "!=": lambda left, right: (left < right) | (left > right),
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def holds(condition: Node, values: Values) -> Mask:
    """Return where the condition holds. Text must have been replaced by numbers, in the tree and in `values`."""
    function, (left, right) = _without_not(condition)
    if function == "and":
        return holds(left, values) & holds(right, values)
    if function == "or":
        return holds(left, values) | holds(right, values)
    return _TESTS[function](evaluate(left, values), evaluate(right, values))


def holds_source(condition: Node, identifiers: Mapping[str, str], text_columns: Collection[str]) -> str:
    """Return where the condition holds as NumPy source. A text column holds strings, with "" where it is missing."""
    function, sides = _without_not(condition)
    if function in ("and", "or"):
        left, right = (holds_source(side, identifiers, text_columns) for side in sides)
        return f"({left}) {'&' if function == 'and' else '|'} ({right})"
    left, right = (numpy_source(side, identifiers) for side in sides)
    if not any(isinstance(side, Text) or (isinstance(side, Column) and side.name in text_columns) for side in sides):
        return f"({left} < {right}) | ({left} > {right})" if function == "!=" else f"{left} {function} {right}"
    if function == "==" and any(isinstance(side, Text) and side.text for side in sides):
        return f"{left} == {right}"
    present = [f" & ({identifiers[side.name]} != '')" for side in sides if isinstance(side, Column)]
    return f"({left} {function} {right}){''.join(present)}"


def _without_not(condition: Node) -> tuple[str, tuple[Node, ...]]:
    """Return the outermost operation with any `not` moved inwards. Inverting a mask would let missing rows in."""
    negated = False
    while isinstance(condition, Call) and condition.function == "not":
        negated, condition = not negated, condition.arguments[0]
    assert isinstance(condition, Call)
    if not negated:
        return condition.function, condition.arguments
    if condition.function in ("and", "or"):
        return _OPPOSITES[condition.function], tuple(call("not", part) for part in condition.arguments)
    return _OPPOSITES[condition.function], condition.arguments
