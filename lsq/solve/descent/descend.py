"""This is gradient descent. Every run in lsq is this loop, or is tested against it."""

from collections.abc import Callable, Iterator
from itertools import count

from lsq.base import Array
from lsq.solve.descent.optimizers import Optimizer


def descend(
    gradient_at: Callable[[Array], Array],
    start: Array,
    rate: float | Array,
    optimizer: Optimizer,
    decay: float = 1.0,
    limits: tuple[Array, Array] | None = None,
) -> Iterator[Array]:
    """Yield the parameters after each step, for as long as the caller asks for more.

    Given a stack of starts and a column of rates, it takes the steps of all those runs at once.
    """
    parameters = start
    memory = optimizer.init(start)
    for step in count(1):
        gradient = gradient_at(parameters)
        # For plain descent the direction is the gradient itself.
        direction, memory = optimizer.update(gradient, memory, step)
        parameters = parameters - rate * direction
        if limits:
            parameters = parameters.clip(*limits)
        rate = rate * decay
        yield parameters
