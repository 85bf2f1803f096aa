"""The one expression language: parse, evaluate, differentiate, typeset and spell back."""

from lsq.formula.derivative import derivative, tidied
from lsq.formula.latex import latex, latex_name
from lsq.formula.parser import MAX_DEPTH, MAX_LENGTH, MAX_PARAMETERS, Formula, parse
from lsq.formula.program import Program, evaluate
from lsq.formula.spelling import numpy_source, python_names, spell
from lsq.formula.tokens import FormulaError
from lsq.formula.tree import Node, with_numbers

__all__ = [
    "MAX_DEPTH",
    "MAX_LENGTH",
    "MAX_PARAMETERS",
    "Formula",
    "FormulaError",
    "Node",
    "Program",
    "derivative",
    "evaluate",
    "latex",
    "latex_name",
    "numpy_source",
    "parse",
    "python_names",
    "spell",
    "tidied",
    "with_numbers",
]
