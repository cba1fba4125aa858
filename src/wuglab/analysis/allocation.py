"""Choosing conditions, and their shares of participants, that tell theories apart.

A rival gets its best lapse, spread and temperature, so a condition in which two learners differ
is of no use if a lapse can close the gap. What counts is the Kullback–Leibler divergence from the
true learner to the nearest version of the rival, over the whole design. Its mean and variance over
participants give each comparison's power by a normal approximation. No study is simulated here,
so nothing in the choice can flatter the simulations that follow it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, log_expit, log_ndtr, logsumexp, stdtrit

from wuglab.analysis.arrays import Floats, Ints
from wuglab.analysis.power import Assumptions
from wuglab.analysis.ranking import LEAST_NATS
from wuglab.analysis.theories import Theories

MOST_SIZED = 5_000
"""The largest study that a search for power considers."""
_USUAL_SIZE, _LEAST_SIZE = 100, 12
_AMPLE = 0.98
"""With this power, more participants are only a margin."""
_ROUNDS, _MOST_SERIES = 3, 12
_CANDIDATES = 100
_BLOCKS = 20
"""Participants are shared out in so many equal blocks."""
_MEANS = np.linspace(0, 1, 201)
_LAPSES = np.linspace(0, 1, 51)
_TEMPERATURES = 2.0 ** np.arange(-4, 6)
_EXTRA_SPREADS = (0, 0.4, 0.8, 1.5)
_MOST_TRIALS = 200
"""Beyond this a participant's own mean is all but known."""
_FLOOR = 0.05
"""Keeps a learner that cannot win from drawing all the participants to itself."""
_PER_CONDITION = 1.02
"""A further condition must cut the loss by this factor."""


class _Rivalry(NamedTuple):
    """A true learner against each version of a rival."""

    truth: int
    leads: Floats
    """(versions, conditions): the mean of one participant's log-likelihood ratio."""
    squares: Floats
    """The mean of its square."""


def choose(
    theories: Theories,
    series: Ints,
    people: Assumptions,
    participants: int | None,
    power: float | None,
) -> Floats:
    """(conditions): their shares, for so many participants or for as few as give some power.

    The conditions of one `series` differ only in their exceptions. A design that keeps to one
    needs no assumption that a long list is as easy as a short one, so it is preferred wherever
    there are participants to spare.
    """
    anywhere = Allocator(theories, people)
    shares = anywhere.shares(participants or MOST_SIZED, power or _AMPLE)
    if participants is None or anywhere.size(shares, _AMPLE) > participants:
        return shares
    within = []
    for number in np.argsort(-np.bincount(series), kind="stable")[:_MOST_SERIES]:
        allocator = Allocator(theories, people, np.flatnonzero(series == number).tolist())
        own = allocator.shares(participants, _AMPLE)
        within.append((allocator.size(own, _AMPLE), own))
    needed, own = min(within, key=lambda each: each[0])
    return own if needed <= min(participants, MOST_SIZED - 1) else shares


class Allocator:
    """Approximate power, for any shares of participants `among` some conditions, or all."""

    def __init__(self, theories: Theories, people: Assumptions, among: Sequence[int] = ()) -> None:
        distinct, among = [g[0] for g in theories.alike], among or range(len(theories.options))
        self._among, self._conditions = among, len(theories.options)
        candidates, self._nearest = _spread_out(theories.only(among))
        self._candidates = [among[at] for at in candidates]
        theories = theories.only(self._candidates)
        true = _on_grid(theories.by_condition(theories.chances(people.lapse)))
        rivals = {at: _on_grid(_versions(theories, at)) for at in (*distinct, None)}
        self._rivalries = [
            _Rivalry(
                truth, *(np.concatenate(m[:, true[truth], versions]) for m in _moments(people))
            )
            for truth in distinct
            for rival, versions in rivals.items()
            if rival != truth
        ]

    def shares(self, most: int, power: float) -> Floats:
        """(conditions): the shares that give a power with fewest people, or do best with `most`.

        Once every learner is all but sure to be found, the spare people are a margin against
        noisier participants, and the same shares use them best.
        """
        size = min(most, _USUAL_SIZE)
        for _ in range(_ROUNDS):
            shares, last = self._searched(size), size
            if (size := min(most, self.size(shares, power))) == last:
                break
        return shares

    def size(self, shares: Floats, power: float) -> int:
        """The fewest participants with whom every learner is found so often."""
        used = np.zeros(len(self._candidates))
        np.add.at(used, self._nearest, shares[list(self._among)])

        def is_enough(participants: int) -> bool:
            return bool(self._log_powers(used, 0, participants).min() >= math.log(power))

        return bisect_left(range(MOST_SIZED), True, lo=_LEAST_SIZE, key=is_enough)

    def _searched(self, participants: int) -> Floats:
        """An exchange search, from several starts."""
        count, blocks = len(self._candidates), min(_BLOCKS, participants // 2)
        starts = (np.linspace(0, count - 1, min(n, count)).round().astype(int) for n in (2, 4, 9))
        found = [
            self._improved(np.bincount(np.resize(start, blocks), minlength=count), participants)
            for start in starts
        ]
        shares = np.zeros(self._conditions)
        shares[self._candidates] = min(found, key=lambda each: each[0])[1] / blocks
        return shares

    def _improved(self, blocks: Ints, participants: int) -> tuple[float, Ints]:
        """Move some of a condition's blocks to wherever that helps most, until no move does."""
        total, least = blocks.sum(), math.inf
        while True:
            best = None
            for source in np.flatnonzero(blocks):
                for moved in {1, min(3, blocks[source]), blocks[source]}:
                    kept = blocks - moved * (np.arange(len(blocks)) == source)
                    logs = self._log_powers(kept / total, moved / total, participants)
                    losses = -np.log1p(np.expm1(logs) / (1 + _FLOOR)).sum(axis=0)
                    losses *= _PER_CONDITION ** (np.count_nonzero(kept) + (kept == 0))
                    if losses.min() < least * (1 - 1e-9):
                        least, best = float(losses.min()), kept
                        best[losses.argmin()] += moved
            if best is None:
                return least, blocks
            blocks = best

    def _log_powers(self, shares: Floats, added: float, participants: int) -> Floats:
        """(true learners, candidates): with a further share `added` to each candidate in turn."""
        errors, each = float(stdtrit(participants - 1, 0.975)), np.arange(len(shares))
        used = np.flatnonzero(shares)
        logs: dict[int, Floats] = {}
        for truth, leads, squares in self._rivalries:
            totals = (leads[:, used] @ shares[used])[:, None] + added * leads
            nearest = totals.argmin(axis=0)
            lead, at = totals[nearest, each], (nearest[:, None], used)
            square = squares[at] @ shares[used] + added * squares[nearest, each]
            between = leads[at] ** 2 @ shares[used] + added * leads[nearest, each] ** 2
            # Differences between conditions are in the test's standard error, but are no noise.
            se, noise = (
                np.sqrt(participants * (square - m).clip(1e-9)) for m in (lead**2, between)
            )
            margin = participants * lead - np.maximum(LEAST_NATS, errors * se)
            logs[truth] = logs.get(truth, 0) + log_ndtr((margin / noise).clip(-30, 30))
        return np.array(list(logs.values()))


def _on_grid(means: Floats) -> Ints:
    return (means * (len(_MEANS) - 1)).round().astype(int)


@lru_cache(maxsize=1)
def _moments(people: Assumptions) -> tuple[Floats, Floats]:
    """(spreads, true mean, fitted mean): the mean and mean square of the log-likelihood ratio."""
    spreads = [math.hypot(people.spread, extra) for extra in _EXTRA_SPREADS]
    logs = np.array([_log_counts(people._replace(spread=each)) for each in spreads])
    true, chances, fitted = logs[0], np.exp(logs[0]), logs.transpose(0, 2, 1)
    leads = (chances * true).sum(1)[:, None] - chances @ fitted
    squares = (chances * true**2).sum(1)[:, None] + chances @ fitted**2
    return leads, squares - 2 * (chances * true) @ fitted


def _log_counts(people: Assumptions) -> Floats:
    """(means, counts): the log probability that a participant gives the rule's answer so often."""
    z, trials = np.linspace(-5, 5, 101), min(people.trials, _MOST_TRIALS)
    log_odds = people.log_odds(_MEANS.clip(1e-3, 1 - 1e-3)[:, None], z)[..., None]
    counts = np.arange(trials + 1)
    ways = gammaln(trials + 1) - gammaln(counts + 1) - gammaln(trials - counts + 1)
    logs = ways + counts * log_odds + trials * log_expit(-log_odds) - z[:, None] ** 2 / 2
    return np.asarray(logsumexp(logs, axis=1) - logsumexp(-(z**2) / 2))


def _versions(theories: Theories, learner: int | None) -> Floats:
    """(versions, conditions): the means that `compare` could fit for a learner, or for guessing."""
    guess = 1 / theories.options[theories.condition]
    if learner is None:
        return theories.by_condition(guess[None])
    log_odds, unsure = theories.log_odds[learner], theories.unsure[learner]
    answers, lapses = [expit(log_odds)], _LAPSES
    if theories.learners[learner].graded:
        # At a high temperature the patterns are equally likely, so that is the point of rest.
        rest = -np.log(np.maximum(1 / guess - 1, 1))
        sizes = abs(log_odds - rest)
        scale = np.median(usable) if (usable := sizes[(sizes > 0) & np.isfinite(sizes)]).size else 1
        answers += [expit(rest + (log_odds - rest) / scale / t) for t in _TEMPERATURES]
        lapses = _LAPSES[::2]
    means = [
        guess + (1 - lapse) * (1 - unsure) * (answer - guess)
        for answer, lapse in product(answers, lapses)
    ]
    return theories.by_condition(np.array(means))


def _spread_out(theories: Theories) -> tuple[list[int], Ints]:
    """Candidates as unlike one another as can be, and each condition's nearest candidate."""
    softened = expit(theories.log_odds / 10) * [[each.graded] for each in theories.learners]
    points = theories.by_condition(
        np.vstack([theories.chances(0), theories.chances(1), softened])
    ).T
    chosen, distance = [0], abs(points - points[0]).max(axis=1)
    while len(chosen) < _CANDIDATES and distance.max() > 1e-9:
        chosen.append(int(distance.round(9).argmax()))
        distance = np.minimum(distance, abs(points - points[chosen[-1]]).max(axis=1))
    chosen.sort()
    return chosen, abs(points[:, None] - points[chosen]).max(axis=2).argmin(axis=1)
