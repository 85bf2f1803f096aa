"""Values computed from a fit's parameters, with exact gradients for propagating their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lsq.base import Array
from lsq.formula.names import Scope
from lsq.formula.parser import Parser, split_label
from lsq.formula.program import Program
from lsq.formula.tokens import FormulaError, tokenize
from lsq.formula.tree import Node, columns_in
from lsq.messages import listing
from lsq.wording import quoted


@dataclass(frozen=True, eq=False)
class Derived:
    name: str
    tree: Node
    # NaN or infinite where the formula is undefined.
    value: Array
    # By each entry of theta. With their covariance C, the value's variance is gradient · C · gradient.
    gradient: Array


@np.errstate(all="ignore")
def derive(text: str, places: Mapping[str, int], theta: Array, earlier: Sequence[Derived] = ()) -> Derived:
    """`name = formula`, over `earlier` values and the parameters. Two names may share a place in theta."""
    axes = np.eye(theta.shape[-1])
    values = {name: theta[..., j] for name, j in places.items()} | {one.name: one.value for one in earlier}
    gradients = {name: axes[j] for name, j in places.items()} | {one.name: one.gradient for one in earlier}
    label, start = split_label(text)
    if start and label in values:
        raise FormulaError(f"The name {quoted(label)} is taken. Choose another.", (0, start))
    advice = f" There {'is' if len(values) == 1 else 'are'} {listing(map(quoted, values))}."
    scope = Scope(values, None, closed=True, noun="parameter", advice=advice)
    tree = Parser(tokenize(text, values, start), scope).whole()
    used = columns_in(tree)
    value, *slopes = Program(tree, used).run(values)
    gradient = np.zeros(theta.shape)
    for name, slope in zip(used, slopes, strict=True):
        gradient += np.where(gradients[name] != 0, np.asarray(slope)[..., None] * gradients[name], 0.0)
    return Derived(label, tree, value + np.zeros(theta.shape[:-1]), gradient)
