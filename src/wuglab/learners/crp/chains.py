"""The posterior of many items, by several Markov chains that each find their own start."""

from typing import Any

import numpy as np

from wuglab.learners.crp.climb import agglomerate, divide
from wuglab.learners.crp.gibbs import sweep
from wuglab.learners.crp.model import Array, compiled, kernel
from wuglab.learners.crp.split_merge import fan_or_gather, split_or_merge
from wuglab.learners.crp.state import MERGE_LIMIT, State, assign, labels_of, total_score

_CLIMBS = 12
"""The most rounds of greedy steps, which bounds the time on items that have no clear rules."""
_KEPT_LABELS = 1_000_000


class Chains:
    """Partitions of a block, drawn from its posterior. A chain's first fifth is discarded."""

    def __init__(
        self,
        model: Any,
        state: State,
        log_alpha: float,
        rng: np.random.Generator,
        chains: int,
        sweeps: int,
        start: Array | None,
    ) -> None:
        chain = Chain(model, state, rng)
        peaks, samples = [], []
        for number in range(chains + (start is not None)):
            if start is not None and number == chains:
                chain.assign(start)
            else:
                chain.start(log_alpha)
            peak = chain.climb(log_alpha), labels_of(state)
            if sweeps:
                drawn, scores = chain.sample(log_alpha, sweeps)
                samples.append(drawn[len(drawn) // 5 :])
                if scores.max() > peak[0] + 1e-6:
                    chain.assign(drawn[scores.argmax()])
                    peak = chain.climb(log_alpha), labels_of(state)
            peaks.append(peak)
        self.score, self.labels = max(peaks, key=lambda peak: peak[0])
        self.spread = self.score - min(score for score, _ in peaks)
        self._samples = np.concatenate(samples) if samples else self.labels[None]
        self.draws = len(self._samples)
        self.counts = np.bincount(self._samples.max(axis=1) + 1) / self.draws

    def clusters(self, statistics: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
        """Each drawn cluster's statistics, size, one member, and log share of the draws."""
        parts = []
        for labels in self._samples:
            order = np.argsort(labels, kind="stable")
            starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
            sums = np.add.reduceat(statistics[order], starts)
            parts.append((sums, np.add.reduceat(weights[order], starts), order[starts]))
        sums, sizes, members = map(np.concatenate, zip(*parts, strict=True))
        return sums, sizes, members, np.full(len(sizes), -np.log(self.draws))


class Chain:
    """The compiled moves, bound to one state."""

    def __init__(self, model: Any, state: State, rng: np.random.Generator) -> None:
        self.model, self.state, self.rng = model, state, rng

    def run(self, move: Any, *arguments: Any) -> Any:
        """Call a kernel on the model and the state."""
        return compiled(move, type(self.model))(self.model, self.state, *arguments)

    def assign(self, labels: Array) -> None:
        """Go to a partition."""
        self.run(assign, labels.astype(np.int64))

    def start(self, log_alpha: float) -> None:
        """Agglomerate a sample of the items, and give each of the others its best cluster.

        A small α makes a lone rule too dear to find, so rules are first sought at α = 1.
        """
        n, lenient = self.state.items, max(log_alpha, 0.0)
        labels = self.rng.permutation(n)
        self.assign(np.where(labels < min(MERGE_LIMIT, max(16, n // 2)), labels, -1))
        self._merge(lenient)
        self.run(sweep, lenient, self.rng, True)
        if lenient > log_alpha:
            self.climb(lenient)

    def climb(self, log_alpha: float) -> float:
        """Merge, divide and move items while that gains, and return the score reached."""
        score = self._score(log_alpha)
        for _ in range(_CLIMBS):
            self._merge(log_alpha)
            self.run(divide, log_alpha)
            self.run(sweep, log_alpha, self.rng, True)
            previous, score = score, self._score(log_alpha)
            if score < previous + 1e-6:
                break
        return score

    def sample(self, log_alpha: float, sweeps: int) -> tuple[Array, Array]:
        """The labels and the score after each sweep, or at even steps if that is too many."""
        draws = min(sweeps, max(10, _KEPT_LABELS // self.state.items))
        labels, scores = np.empty((draws, self.state.items), np.int32), np.empty(draws)
        self.run(_sample, log_alpha, self.rng, sweeps, labels, scores)
        return labels, scores

    def _score(self, log_alpha: float) -> float:
        state = self.state
        scores = state.rows["score"][state.clusters[: state.count[0]]]
        return float(scores.sum() + len(scores) * log_alpha)

    def _merge(self, log_alpha: float) -> None:
        """Agglomerate the clusters, in batches of similar ones if they are many."""
        state = self.state
        clusters = state.clusters[: state.count[0]].copy()
        if len(clusters) > MERGE_LIMIT:
            columns = self.rng.permutation(len(state.features))[:4]
            keys = state.features[columns[:, None], state.rows["member"][clusters]]
            clusters = clusters[np.lexsort(keys)]
        for first in range(0, len(clusters), MERGE_LIMIT):
            self.run(agglomerate, log_alpha, clusters[first : first + MERGE_LIMIT])


@kernel
def _sample(
    model: Any,
    state: State,
    log_alpha: float,
    rng: np.random.Generator,
    sweeps: int,
    labels: Array,
    scores: Array,
) -> None:
    for step in range(sweeps):
        sweep(model, state, log_alpha, rng, np.False_)
        for attempt in range(3):
            split_or_merge(model, state, log_alpha, rng, attempt > 0)
        fan_or_gather(model, state, log_alpha, rng)
        draw = step * len(scores) // sweeps
        scores[draw] = total_score(state, log_alpha)
        for item in range(state.items):
            labels[draw, item] = state.rows[state.rows[item + 1].cluster].place
