"""Dimensional analysis: the units of each parameter, which say what size to expect of it."""

import numpy as np

from lsq.base import Array
from lsq.formula import Formula, evaluate
from lsq.formula.tree import Call, Column, Node, Parameter, columns_in, parameters_in

# The weight of a rule that sound formulas often break, such as that the x of x^b has no unit.
_WEAK = 1e-3


def units(formula: Formula) -> dict[str, Array]:
    """For each parameter, the power of each column's unit and lastly of y's. In a*exp(-k*x), k has (-1, 0)."""
    names = (*formula.parameters, *formula.columns)
    # A unit is a vector of powers of the names' units and y's. Each rule is one that must be a pure number.
    *axes, y_unit = np.eye(len(names) + 1)
    rules: list[Array] = []

    def unit(node: Node) -> Array:
        match node:
            case Parameter(name) | Column(name):
                return np.array(axes[names.index(name)])
            case Call("+" | "-" | "min" | "max", (left, right)):
                first = unit(left)
                rules.append(first - unit(right))
                return first
            case Call("*" | "/" as operator, (left, right)):
                return unit(left) + unit(right) if operator == "*" else unit(left) - unit(right)
            case Call("neg" | "abs" | "sqrt" as function, (inner,)):
                return unit(inner) / (2 if function == "sqrt" else 1)
            case Call("^", (base, exponent)) if not parameters_in(exponent) and not columns_in(exponent):
                power = float(evaluate(exponent, {}))
                return unit(base) * (power if abs(power) < 100 else 0.0)
            case Call("^", (base, exponent)):
                rules.extend([_WEAK * unit(base), unit(exponent)])
            case Call(function, arguments):
                weight = _WEAK if function in ("ln", "log10", "log2", "sign") else 1.0
                rules.extend([weight * unit(argument) for argument in arguments])
        return np.zeros(len(names) + 1)

    rules.append(unit(formula.tree) - y_unit)
    matrix, unknown = np.array(rules), len(formula.parameters)
    powers = np.linalg.lstsq(matrix[:, :unknown], -matrix[:, unknown:], rcond=1e-9)[0]
    return dict(zip(formula.parameters, np.round(2 * powers) / 2, strict=True))
