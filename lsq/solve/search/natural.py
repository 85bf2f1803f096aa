"""Of the parameter values that draw the same curve, the ones that a person would write."""

from itertools import combinations, product

import numpy as np

from lsq.base import Array
from lsq.formula import Program, derivative
from lsq.formula.derivative import degree
from lsq.formula.tree import Call, Node, columns_in, parameters_in, walk
from lsq.model.curve import Curve
from lsq.solve.search.points import Points
from lsq.solve.search.projection import project
from lsq.solve.search.waves import Wave, angles


class Symmetries:
    """Proposes sign changes, half turns and swaps, and keeps those that leave the fitted values as they were."""

    def __init__(self, curve: Curve, points: Points, waves: list[Wave]) -> None:
        self.curve, self.points, self.waves = curve, points, waves
        self.phases = _phases(curve)
        self.swaps = _swaps(curve)

    @np.errstate(all="ignore")
    def natural(self, theta: Array, redundant: bool) -> Array | None:
        """None if theta is natural already. The result's linear parameters are solved on these rows only."""
        if not self.curve.nonlinear:
            return None
        first = project(self.curve, self.points, theta[None])
        fitted, current = first.residuals[0], first.thetas[0]
        tolerance = 1e-3 * np.sqrt(first.rss[0]) + 1e-9 * self.points.spread + 1e-13 * self.points.size
        changed = False
        for _ in range(4 * len(theta)):
            variants = project(self.curve, self.points, self._variants(current, redundant))
            same = np.linalg.norm(variants.residuals - fitted, axis=1) <= tolerance
            inside = ((variants.thetas >= self.curve.lower) & (variants.thetas <= self.curve.upper)).all(axis=1)
            best = min([current, *variants.thetas[same & inside & np.isfinite(variants.rss)]], key=self._oddness)
            if best is current:
                break
            current, changed = best, True
        return current if changed else None

    def _variants(self, theta: Array, redundant: bool) -> Array:
        searched = self.curve.nonlinear
        variants = [theta]
        for flipped in [*combinations(searched, 1), *combinations(searched, 2)]:
            variants.append(theta.copy())
            variants[-1][list(flipped)] *= -1
        # A redundant parameter, such as the c of a*exp(b*x + c), may as well be 0 or 1.
        for j, plain in product(searched if redundant else [], (0.0, 1.0)):
            variants.append(theta.copy())
            variants[-1][j] = plain
        for first, second in self.swaps:
            variants.append(theta.copy())
            variants[-1][first + second] = theta[second + first]
        for j in self.phases:
            variants.append(theta.copy())
            variants[-1][j] += self._turns(theta, j) / 2
        stack = np.array(variants)
        wrapped = stack.copy()
        for j in self.phases:
            turn = self._turns(stack, j)
            wrapped[:, j] -= turn * np.ceil(stack[:, j] / turn - 0.5)
        # The unwrapped ones serve a parameter that is more than a phase, or that has bounds.
        return np.vstack([wrapped, stack]) if self.phases else stack

    def _turns(self, thetas: Array, j: int) -> Array:
        """The change in a phase that makes one whole turn."""
        values = self.curve.scope(thetas, [column[:1] for column in self.points.inputs])
        slope = np.broadcast_to(self.phases[j].run(values)[0], (*thetas.shape[:-1], 1))
        return np.asarray(2 * np.pi / np.abs(slope[..., 0]))

    def _oddness(self, theta: Array) -> tuple[float, ...]:
        """Positive widths and rates first, then amplitudes, then small phases, zeros and ones, and rising order."""
        shapes = theta[[j for j in self.curve.nonlinear if j not in self.phases]]
        turns = [float(theta[j] / self._turns(theta, j)) for j in self.phases]
        return (
            int((shapes < 0).sum()),
            int((theta[self.curve.linear] < 0).sum()),
            sum(not -0.5 < turn <= 0.5 for turn in turns),
            sum(value not in (0.0, 1.0) for value in theta[self.curve.nonlinear]),
            *(float(wave.rates(theta[None])[0]) for wave in self.waves),
            *shapes,
        )


def _phases(curve: Curve) -> dict[int, Program]:
    """By its place in theta, each parameter that only adds to an angle, and the angle's slope by it."""
    found = {}
    for angle in angles(curve):
        for j in curve.nonlinear:
            slope = derivative(angle, curve.names[j])
            if degree(angle, [curve.names[j]]) == 1 and not columns_in(slope):
                found[j] = Program(slope)
    return found


def _swaps(curve: Curve) -> list[tuple[list[int], list[int]]]:
    """Pairs of parameters, and pairs of a sum's terms by the parameters that they do not share."""
    places = {curve.names[j]: j for j in curve.nonlinear}
    terms: list[Node] = []
    for node in walk(curve.formula.tree):
        if isinstance(node, Call) and node.function in ("+", "-"):
            terms += node.arguments
    groups = dict.fromkeys(tuple(places[name] for name in parameters_in(term) if name in places) for term in terms)
    swaps = [([i], [j]) for i, j in combinations(curve.nonlinear, 2)]
    for one, other in combinations(groups, 2):
        first, second = [j for j in one if j not in other], [j for j in other if j not in one]
        if len(first) == len(second) > 1:
            swaps.append((first, second))
    return swaps
