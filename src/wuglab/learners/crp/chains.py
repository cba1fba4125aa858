"""The posterior of many items, by several Markov chains that each find their own start."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wuglab.learners.crp.climb import agglomerate, divide
from wuglab.learners.crp.gibbs import gibbs_pass
from wuglab.learners.crp.guides import MERGE_LIMIT
from wuglab.learners.crp.model import Array, Marker, Problem, compiled, kernel
from wuglab.learners.crp.split_merge import fan_or_gather, split_or_merge
from wuglab.learners.crp.state import State, assign, block_state, labels_of, total_score

AGREEMENT = 1.0
"""Chains agree if the best partitions that they found are this close in log probability."""
_RESTARTS = 8
"""Further starts for each chain where they disagree, on up to `_RESTARTED_ITEMS` items."""
_RESTARTED_ITEMS = 2000
_NOISY_RESTARTS = 2
"""With noise a start costs about four times as much, since it is climbed twice."""
_CLIMBS = 12
"""The most rounds of greedy steps, which bounds the time on items that have no clear rules."""
_STUCK = 25.0
"""A chain whose best partition falls this far short is stuck, and its draws are left out."""
_FORBIDDING = 1e4
"""A charge that keeps the noise empty, which would else swallow the rules before they formed."""
_KEPT_LABELS = 1_000_000
_ANNEALED_ITEMS = 1000
_HEATS = ((1.0, 0.66, 0.33), (1.5, 1.25, 1.0, 0.75, 0.5, 0.25))
"""Two schedules for α, as powers of the number of items."""


class Peak(NamedTuple):
    """The best partition that a chain found, and the partitions that it drew."""

    score: float
    labels: Array
    draws: Array | None = None


class Chains:
    """Partitions of a block, drawn from its posterior. A chain's first fifth is discarded."""

    def __init__(
        self,
        problem: Problem,
        items: Array,
        log_alpha: float,
        rng: np.random.Generator,
        chains: int,
        passes: int,
        start: Array | None,
    ) -> None:
        state, marker = block_state(problem, items, rng), problem.marker
        chain = starter = Chain(problem.model, state, rng, samples=passes > 0)
        if marker:
            chain = NoisyChain(problem.model, marker, state, rng)
            starter = Chain(marker.charged(_FORBIDDING), state, rng)

        def climbed(number: int) -> Peak:
            if number % 4 < 2:
                starter.start(log_alpha, starter.agglomerated(log_alpha))
            else:
                starter.start(log_alpha, _annealed(starter, problem, items, _HEATS[number % 2]))
            if marker:
                chain.assign(starter.peak(log_alpha).labels)
            return chain.peak(log_alpha)

        peaks = [chain.wander(climbed(number), log_alpha, passes) for number in range(chains)]
        if start is not None:
            chain.assign(start)
            peaks.append(chain.wander(chain.peak(log_alpha), log_alpha, passes))
        scores = [peak.score for peak in peaks]
        if passes and len(items) <= _RESTARTED_ITEMS and max(scores) - min(scores) > AGREEMENT:
            # Disagreement shows many local peaks. Climbing is cheap, so try more starts.
            for number in range((_NOISY_RESTARTS if marker else _RESTARTS) * chains):
                if (peak := climbed(number)).score > max(p.score for p in peaks) + AGREEMENT:
                    peaks.append(chain.wander(peak, log_alpha, passes))
        self.score, self.labels, _ = max(peaks, key=lambda peak: peak.score)
        self.spread = self.score - min(scores)
        kept = [p.draws for p in peaks if p.draws is not None and p.score >= self.score - _STUCK]
        if marker:
            self.score += marker.charge * np.count_nonzero(self.labels[1:] == self.labels[0])
        self._samples = np.concatenate(kept) if kept else self.labels[None]
        self.draws = len(self._samples)
        self.counts = np.bincount(self._samples.max(axis=1) + 1) / self.draws

    def clusters(
        self, statistics: Array, weights: Array, log_factors: Array | None
    ) -> tuple[Array, Array, Array, Array]:
        """Each drawn cluster's statistics, size, one member, and log share of the draws."""
        parts = []
        for labels in self._samples:
            order = np.argsort(labels, kind="stable")
            starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
            sums = np.add.reduceat(statistics[order], starts)
            sizes = np.add.reduceat(weights[order], starts)
            factor = 0.0 if log_factors is None else log_factors[weights[labels == labels[0]].sum()]
            parts.append((sums, sizes, order[starts], np.full(len(sizes), factor)))
        sums, sizes, members, factors = map(np.concatenate, zip(*parts, strict=True))
        return sums, sizes, members, factors - np.log(self.draws)


def _annealed(starter: "Chain", problem: Problem, items: Array, heats: tuple[float, ...]) -> Array:
    """Labels for a sample of the items, from climbing under an α that starts large and falls.

    At first only dense clusters pay. Otherwise one loose cluster may swallow overlapping rules,
    none of which gains by leaving it alone.
    """
    sample = starter.rng.permutation(len(items))[:_ANNEALED_ITEMS]
    chain = replace(starter, state=block_state(problem, items[sample], starter.rng))
    chain.assign(np.arange(len(sample)))
    for heat in heats:
        chain.climb(heat * math.log(len(sample)))
    labels = np.full(len(items), -1)
    labels[sample] = labels_of(chain.state)
    return labels


@dataclass
class Chain:
    """The compiled moves, bound to one state."""

    model: Any
    state: State
    rng: np.random.Generator
    samples: bool = True
    """Whether `sample` will be called, which decides only what is compiled."""

    def run(self, move: Any, *arguments: Any) -> Any:
        """Call a kernel on the model and the state."""
        return compiled(move, self.model.__class__)(self.model, self.state, *arguments)

    def assign(self, labels: Array) -> None:
        """Go to a partition."""
        self.run(assign, labels.astype(np.int64))

    def agglomerated(self, log_alpha: float) -> Array:
        """Labels for a sample of the items, from merging them pair by pair; -1 for the others."""
        labels = self.rng.permutation(self.state.items)
        sampled = labels < min(MERGE_LIMIT, max(16, len(labels) // 2))
        self.assign(np.where(sampled, labels, -1))
        self._merge(max(log_alpha, 0.0))
        return np.where(sampled, labels_of(self.state), -1)

    def start(self, log_alpha: float, labels: Array) -> None:
        """Go to a partition of some items, and give each of the others its best cluster.

        A small α makes a lone rule too dear to find, so rules are first sought at α = 1.
        """
        lenient = max(log_alpha, 0.0)
        self.assign(labels)
        self._reassign(lenient)
        if lenient > log_alpha:
            self.climb(lenient)

    def climb(self, log_alpha: float) -> float:
        """Merge, divide and move items while that gains, and return the score reached."""
        score = self._score(log_alpha)
        for _ in range(_CLIMBS):
            self._merge(log_alpha)
            self.run(divide, log_alpha)
            self._reassign(log_alpha)
            previous, score = score, self._score(log_alpha)
            if score < previous + 1e-6:
                break
        return score

    def peak(self, log_alpha: float) -> Peak:
        """Climb from the present partition."""
        return Peak(self.climb(log_alpha), labels_of(self.state))

    def wander(self, peak: Peak, log_alpha: float, passes: int) -> Peak:
        """Sample from the peak just reached, and climb again if that finds a better partition."""
        if not passes:
            return peak
        drawn, scores = self.sample(log_alpha, passes)
        if scores.max() > peak.score + 1e-6:
            self.assign(drawn[scores.argmax()])
            peak = self.peak(log_alpha)
        return peak._replace(draws=drawn[len(drawn) // 5 :])

    def sample(self, log_alpha: float, passes: int) -> tuple[Array, Array]:
        """The labels and the score after each pass, or at even steps if that is too many."""
        draws = min(passes, max(10, _KEPT_LABELS // self.state.items))
        labels, scores = np.empty((draws, self.state.items), np.int32), np.empty(draws)
        self.run(_sample, log_alpha, self.rng, passes, labels, scores)
        return labels, scores

    def _reassign(self, log_alpha: float) -> None:
        """A greedy Gibbs pass. `_sample` holds one, so a chain that samples compiles no other."""
        if self.samples:
            self.run(_sample, log_alpha, self.rng, 1, np.empty((0, 0), np.int32), np.empty(0))
        else:
            self.run(gibbs_pass, log_alpha, self.rng, True)

    def _score(self, log_alpha: float) -> float:
        state = self.state
        scores = state.rows["score"][state.clusters[: state.used[0]]]
        return float(scores.sum() + len(scores) * log_alpha)

    def _merge(self, log_alpha: float) -> None:
        """Agglomerate the clusters, in batches of similar ones if they are many."""
        state = self.state
        clusters = state.clusters[: state.used[0]].copy()
        if len(clusters) > MERGE_LIMIT:
            columns = self.rng.permutation(len(state.features))[:4]
            keys = state.features[columns[:, None], state.rows["member"][clusters]]
            clusters = clusters[np.lexsort(keys)]
        for first in range(0, len(clusters), MERGE_LIMIT):
            self.run(agglomerate, log_alpha, clusters[first : first + MERGE_LIMIT])


class NoisyChain(Chain):
    """It climbs with the marker's charge, and samples without."""

    def __init__(self, model: Any, marker: Marker, state: State, rng: np.random.Generator) -> None:
        super().__init__(marker.charged(marker.charge), state, rng)
        self._sampler, self._charge = Chain(model, state, rng), marker.charge

    def wander(self, peak: Peak, log_alpha: float, passes: int) -> Peak:
        """Sample from the peak, and climb again from the draw that ranks first."""
        if not passes:
            return peak
        self._sampler.assign(peak.labels)
        drawn, scores = self._sampler.sample(log_alpha, passes)
        self.assign(drawn[np.argmax(scores - self._charge * (drawn == drawn[:, :1]).sum(axis=1))])
        peak = max(peak, self.peak(log_alpha), key=lambda reached: reached.score)
        return peak._replace(draws=drawn[len(drawn) // 5 :])


@kernel
def _sample(
    model: Any,
    state: State,
    log_alpha: float,
    rng: np.random.Generator,
    passes: int,
    labels: Array,
    scores: Array,
) -> None:
    """With no room for draws, it makes one greedy Gibbs pass and nothing else."""
    greedy = len(scores) == 0
    for step in range(passes):
        gibbs_pass(model, state, log_alpha, rng, greedy)
        if greedy:
            return
        for attempt in range(3):
            split_or_merge(model, state, log_alpha, rng, attempt > 0)
        fan_or_gather(model, state, log_alpha, rng)
        draw = step * len(scores) // passes
        scores[draw] = total_score(state, log_alpha)
        for item in range(state.items):
            labels[draw, item] = state.rows[state.rows[item + 1].cluster].place
