"""Update rules. Each sees gradients, never data, and returns the direction that the rate multiplies."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lsq.base import Array

State = tuple[Array, ...]
MOMENTUM = 0.9
ADAM_MEMORY = 0.999


class OptimizerName(StrEnum):
    PLAIN = "plain"
    MOMENTUM = "momentum"
    ADAM = "adam"


@dataclass(frozen=True)
class Plain:
    def init(self, parameters: Array) -> State:
        return ()

    def update(self, gradient: Array, state: State, step: int) -> tuple[Array, State]:
        return gradient, state


@dataclass(frozen=True)
class Momentum:
    def init(self, parameters: Array) -> State:
        return (np.zeros_like(parameters),)

    def update(self, gradient: Array, state: State, step: int) -> tuple[Array, State]:
        velocity = MOMENTUM * state[0] + gradient
        return velocity, (velocity,)


@dataclass(frozen=True)
class Adam:
    epsilon: float = 1e-8

    def init(self, parameters: Array) -> State:
        return np.zeros_like(parameters), np.zeros_like(parameters)

    def update(self, gradient: Array, state: State, step: int) -> tuple[Array, State]:
        mean = MOMENTUM * state[0] + (1 - MOMENTUM) * gradient
        square = ADAM_MEMORY * state[1] + (1 - ADAM_MEMORY) * gradient**2
        size = np.sqrt(square / (1 - ADAM_MEMORY**step)) + self.epsilon
        return mean / (1 - MOMENTUM**step) / size, (mean, square)


Optimizer = Plain | Momentum | Adam
