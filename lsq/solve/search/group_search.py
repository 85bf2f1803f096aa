"""A fit with no start of many groups that share nothing.

Groups in one file tend to look alike. So one is searched, a few more choose among many guesses, and what suited those
starts all the rest. The groups that then look doubtful try more starts, and those that still fit badly are searched
alone, for as long as that helps.
"""

from dataclasses import replace

import numpy as np

from lsq import progress
from lsq.base import Array, Indices, InputError, Mask
from lsq.messages import message_of, say
from lsq.model.curve import Curve
from lsq.solve.search.diagnosis import Convergence
from lsq.solve.search.group_diagnosis import diagnose_groups, is_clean, is_stationary
from lsq.solve.search.grouped_points import GroupedPoints
from lsq.solve.search.grouped_solution import GroupedSolution, independent_solution, run_groups, unrefused
from lsq.solve.search.guesses import Guesser
from lsq.solve.search.jumps import step_parameters
from lsq.solve.search.marquardt import Path, longest_path
from lsq.solve.search.multistart import search
from lsq.solve.search.natural import Symmetries
from lsq.solve.search.projection import project
from lsq.solve.search.tangent import Problems, Tangents
from lsq.solve.search.waves import angles_in, waves

# Up to this many groups are all searched alone.
_FEW_GROUPS = 6
_SCOUTS = 12
_GUESSES = 96
_SECOND_STARTS = 3
_FIRST_STEPS = 25
_SECOND_STEPS = 60
_SCORED_ROWS = 300
# Searches alone stop after this many more have been in vain than have helped.
_PATIENCE = 4
_DAMPING = 1e-3


@np.errstate(all="ignore")
def search_independent(curve: Curve, rows: GroupedPoints, most_steps: int) -> GroupedSolution:
    """Return the best fit found for each group. Each must have enough rows for the curve."""
    fits = _Fits(curve, rows, most_steps)
    everyone = np.arange(len(rows))
    # A step has no gradient, so a batch of runs could not move it.
    if len(rows) <= _FEW_GROUPS or step_parameters(curve):
        fits.search_alone(everyone, patience=len(rows))
    elif (pilot := fits.search_pilot()) is not None:
        guesser = Guesser(curve, fits.samples[pilot], waves(curve, rows[pilot]), fits.rng)
        scouts = everyone[:: len(rows) // _SCOUTS or 1][:_SCOUTS]
        guesses = fits.best_starts(scouts, fits.guesses(guesser, pilot), 1)[:, 0]
        starts = fits.best_starts(everyone, np.vstack([fits.thetas[pilot], np.unique(guesses, axis=0)]), 1)
        fits.descend(everyone, starts, _FIRST_STEPS)
        fits.try_again(np.flatnonzero(fits.is_doubtful()), fits.guesses(guesser, pilot))
        fits.search_misfits()
        fits.make_natural(guesser)
    return fits.solution()


class _Fits:
    """Each group's best fit so far."""

    def __init__(self, curve: Curve, rows: GroupedPoints, most_steps: int) -> None:
        self.curve, self.rows, self.most_steps = curve, rows, most_steps
        self.rng = np.random.default_rng(0)
        self.samples = rows.sampled(_SCORED_ROWS, self.rng)
        self.best = Tangents.undefined(len(rows), len(curve.names))
        self.is_searched = np.zeros(len(rows), dtype=bool)
        self.refusals: dict[int, str] = {}
        # Each entry holds some groups and the path of their batch. A later entry replaces an earlier one.
        self.paths: list[tuple[Indices, Path]] = []

    @property
    def thetas(self) -> Array:
        return self.best.theta[:, 0]

    def search_pilot(self) -> int | None:
        """Search groups that look smooth until one has a clean fit. Return the best, or None if all were refused."""
        roughness = _roughness(self.samples)
        # The very smoothest may be a mere line, while a typical one shows the curve's shape.
        order = np.argsort(np.where(self.rows.counts > len(self.curve.names) + 1, roughness, np.inf), kind="stable")
        for pilot in dict.fromkeys(order[len(order) * tenths // 10] for tenths in (2, 0, 5)):
            self.search_alone(np.array([pilot]), patience=1)
            if is_clean(self.curve, self.rows.take(pilot[None]), self.best.take(pilot[None]))[0]:
                return int(pilot)
        return int(self.best.rss.argmin()) if np.isfinite(self.best.rss).any() else None

    def guesses(self, guesser: Guesser, pilot: int) -> Array:
        """Return other groups' answers, variations on the pilot's, and fresh guesses."""
        solved = self.rng.permutation(np.flatnonzero(is_stationary(self.best)))[: _GUESSES // 2]
        if not self.curve.nonlinear:
            return self.thetas[[pilot]]
        varied = guesser.vary(self.thetas[[pilot]], _GUESSES - len(solved))
        return np.vstack([self.thetas[solved], varied])

    def best_starts(self, groups: Indices, guesses: Array, count: int) -> Array:
        """Return the `count` guesses that suit each group best once its linear parameters are solved."""
        chosen = np.empty((len(groups), min(count, len(guesses)), guesses.shape[1]))
        at_once = max(50_000 // len(guesses), 1)
        for first in range(0, len(groups), at_once):
            progress.report(say("Choosing starts for the groups"), first / len(groups))
            some = groups[first : first + at_once]
            thetas, rss = np.tile(guesses, (len(some), 1)), np.empty(len(some) * len(guesses))
            for places, blocks in self.samples.take(some.repeat(len(guesses))).stacks():
                projected = project(self.curve, next(blocks), thetas[places])
                thetas[places], rss[places] = projected.thetas, projected.rss
            order = np.argsort(rss.reshape(len(some), -1), axis=1)[:, :count, None]
            chosen[first : first + at_once] = np.take_along_axis(thetas.reshape(len(some), len(guesses), -1), order, 1)
        return chosen

    def descend(self, groups: Indices, starts: Array, steps: int, slack: float = -1e-9) -> None:
        """Run from each of the groups' starts, (groups, starts, k), and keep each group's lowest end if it is better.

        With a positive `slack`, an end may be that much higher than the best so far, as a fraction, and still be kept.
        """
        if not len(groups):
            return
        problems = Problems.of(self.curve, self.rows.take(groups.repeat(starts.shape[1])))
        first = problems.tangents(starts.reshape(-1, 1, starts.shape[2]))
        run = run_groups(problems, first, min(steps, self.most_steps), len(self.rows), _DAMPING)
        ends = np.where(self._is_aliased(problems.rows, run.here.theta[:, 0]), np.inf, run.here.rss)
        lowest = np.arange(len(groups)) * starts.shape[1] + ends.reshape(len(groups), -1).argmin(axis=1)
        better = (
            ends[lowest] < self.best.rss[groups] * (1 + slack) + np.sign(slack) * (1e-13 * self.rows.sizes[groups]) ** 2
        )
        self.best.put(groups[better], run.here.take(lowest[better]))
        self.paths.append((groups[better], Path(*(values[:, lowest[better]] for values in vars(run.path()).values()))))

    def _is_aliased(self, rows: GroupedPoints, thetas: Array) -> Mask:
        aliased = np.zeros(len(rows), dtype=bool)
        if angles_in(self.curve.formula.tree):
            for g, theta in enumerate(thetas):
                aliased[g] = any(wave.rates(theta[None])[0] > wave.fastest for wave in waves(self.curve, rows[g]))
        return aliased

    def try_again(self, groups: Indices, guesses: Array) -> None:
        """Let the groups carry on from where they are, and from the guesses that suit them best."""
        if len(groups):
            starts = self.best_starts(groups, guesses, _SECOND_STARTS)
            self.descend(groups, np.concatenate([self.best.theta[groups], starts], axis=1), _SECOND_STEPS)

    def unexplained(self) -> Array:
        """Return the part of each group's variation that its fit leaves."""
        return np.asarray(self.best.rss / np.maximum(self.rows.spreads, 1e-6 * self.rows.sizes + 1e-150) ** 2)

    def is_doubtful(self) -> Mask:
        """Return which groups might do better from another start."""
        unexplained = self.unexplained()
        usual = min(np.median(unexplained), np.median(unexplained[self.is_searched]) * 4)
        stands_out: Mask = np.asarray(unexplained > 4 * usual + 1e-20)
        return ~self.is_searched & (~is_clean(self.curve, self.rows, self.best) | stands_out | self.fits_badly())

    def fits_badly(self) -> Mask:
        """Return which groups' fits leave much of the variation, or leave residuals that follow a smooth course."""
        unexplained = self.unexplained()
        # Independent residuals have a roughness of 1, with an SD of about 1/√rows.
        is_smooth = _roughness(self.samples, self.curve, self.thetas) < 1 - 3 / np.sqrt(self.samples.counts)
        return (unexplained > 0.25) | (is_smooth & (unexplained > 1e-20))

    def search_misfits(self) -> None:
        misfits = self.rng.permutation(np.flatnonzero(self.fits_badly() & ~self.is_searched))
        self.search_alone(misfits, _PATIENCE)

    def search_alone(self, groups: Indices, patience: int) -> None:
        """Search the groups in turn, until too many of the searches have been in vain."""
        for done, group in enumerate(groups.tolist()):
            progress.report(say("Searching the groups one by one"), done / len(groups))
            before = self.best.rss[group]
            self.is_searched[group] = True
            try:
                found = search(self.curve, self.rows[group], most_others=0, most_steps=self.most_steps).best
            except InputError as error:
                self.refusals[group] = message_of(error)
            else:
                if found.rss < before * (1 + 1e-9):
                    only = np.array([group])
                    self.best.put(only, Problems.of(self.curve, self.rows.take(only)).tangents(found.theta[None, None]))
                    path = found.path
                    self.paths.append(
                        (only, Path(path.thetas[:, None, None], path.rss[:, None], path.dampings[:, None]))
                    )
            patience += _PATIENCE if self.best.rss[group] < 0.5 * before else -1
            if not patience:
                break

    def make_natural(self, guesser: Guesser) -> None:
        """Bring every fit to its natural form. Fits with the same signs and order need it or not alike."""
        groups = np.flatnonzero(np.isfinite(self.best.rss) & ~self.is_searched)
        if not (len(groups) and self.curve.nonlinear):
            return
        thetas = self.thetas[groups]
        patterns = np.hstack([thetas < 0, np.argsort(thetas[:, self.curve.nonlinear], axis=1)])
        kinds = np.arange(len(groups)) if angles_in(self.curve.formula.tree) else _numbered(patterns)
        changed: dict[int, Array] = {}
        order = np.lexsort([self.unexplained()[groups], kinds])
        for alike in np.split(groups[order], np.flatnonzero(np.diff(kinds[order])) + 1):
            for group in alike.tolist():
                progress.report(say("Checking the fits"), len(changed) / len(groups))
                symmetries = Symmetries(self.curve, self.samples[group], guesser.waves)
                if (natural := symmetries.natural(self.thetas[group], redundant=False)) is not None:
                    changed[group] = natural
                elif group == alike[0]:
                    break
        if changed:
            self.descend(np.array(list(changed)), np.array(list(changed.values()))[:, None], _FIRST_STEPS, slack=1e-6)

    def solution(self) -> GroupedSolution:
        unfinished = np.flatnonzero(np.isfinite(self.best.rss) & ~is_stationary(self.best) & ~self.is_searched)
        diagnoses = diagnose_groups(self.curve, self.rows.take(unfinished), self.best.take(unfinished))
        unfinished = unfinished[[one.outcome is Convergence.UNFINISHED for one in diagnoses]]
        self.descend(unfinished, self.best.theta[unfinished], self.most_steps)
        no_start = say("No values were found at which the formula can be fitted. Give a start.")
        refusals = {
            group: self.refusals.get(group, no_start) for group in np.flatnonzero(np.isinf(self.best.rss)).tolist()
        }
        fitted = unrefused(len(self.rows), refusals)
        if not len(fitted):
            return GroupedSolution.empty(len(self.curve.names)).with_refused(refusals)
        problems = Problems.of(self.curve, self.rows.take(fitted) if refusals else self.rows)
        found = independent_solution(problems, self.best.take(fitted), self._path(fitted))
        return replace(found, find_others=lambda: search(self.curve, self.rows[0]).others).with_refused(refusals)

    def _path(self, fitted: Indices) -> Path:
        length = min(max(len(path.rss) for _, path in self.paths), longest_path(self.thetas.size))
        thetas = np.empty((length, *self.best.theta.shape))
        rss, dampings = np.empty((2, length, len(self.rows)))
        for groups, path in self.paths:
            thetas[:, groups], rss[:, groups], dampings[:, groups] = vars(path.waiting(length)).values()
        return Path(thetas[:, fitted], rss[:, fitted], dampings[:, fitted])


def _numbered(patterns: Array) -> Indices:
    """Return a number for each row, the same for equal rows."""
    order = np.lexsort(patterns.T)
    numbers = np.empty(len(patterns), dtype=int)
    numbers[order] = np.cumsum(np.diff(patterns[order], axis=0, prepend=0).any(axis=1))
    return numbers


def _roughness(rows: GroupedPoints, curve: Curve | None = None, thetas: Array | None = None) -> Array:
    """Return von Neumann's ratio of each group's residuals, or of its y. It is near 1 for noise."""
    roughness = np.ones(len(rows))
    for groups, blocks in rows.stacks():
        stack = next(blocks)
        fitted = (
            stack.y.mean(axis=-1, keepdims=True)
            if curve is None or thetas is None
            else curve.predict(thetas[groups], stack.inputs)
        )
        residuals = stack.weighted(stack.y - fitted)
        changes = np.diff(residuals)
        roughness[groups] = np.vecdot(changes, changes) / (2 * np.vecdot(residuals, residuals))
    return roughness
