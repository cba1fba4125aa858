"""Strings under the extended model: its posterior, and what it expects next.

A type that is remembered comes from its cluster's rule, and otherwise it is a random string
(Frank & Tenenbaum 2011). The cluster of a random string bears on nothing, so summing over it
leaves a CRP over the remembered types. The others are the noise, which the search treats as one
more cluster, told apart by a marker.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wuglab.core.records import Symbols
from wuglab.learners.bayes import corpus
from wuglab.learners.bayes.extended import IMPOSSIBLE, ODDS_UNIT, Extended, Noisy, predict
from wuglab.learners.bayes.features import SymbolFeatures
from wuglab.learners.bayes.likelihood import NEW, merge_alike
from wuglab.learners.bayes.notation import likeliest_rule
from wuglab.learners.bayes.space import RuleSpace
from wuglab.learners.crp.guides import renumber
from wuglab.learners.crp.model import Array, Marker, Problem, compiled
from wuglab.learners.crp.search import Clusters, Posterior, search

NOISE = -1
"""The label of a type that follows no rule."""
_SUREST = 2000.0
"""Log odds of being remembered beyond which a rule of its own is always cheaper than the noise."""

Predictor = Callable[[Sequence[Symbols], Mapping[str, int]], Array]
"""Strings and the codes of their symbols → each one's log probability of coming next."""


class ExtendedModel:
    """Distinct strings with their tokens, and the settings under which they are clustered."""

    def __init__(
        self,
        types: list[Symbols],
        tokens: Sequence[int],
        alpha: float,
        memory: float,
        features: SymbolFeatures,
        anchored: bool,
    ) -> None:
        self.types, self.alpha, self.memory = types, alpha, memory
        self.vocabulary = features.vocabulary
        self.code_of = corpus.codes_of([*types, tuple(features.bit_of)], self.vocabulary)
        lengths = np.fromiter(map(len, types), np.int64)
        self.space = RuleSpace(lengths.tolist(), self.code_of, features, anchored)
        self.lengths = None if anchored else self.space.whole_lengths
        self._log_baseline = math.fsum(self.space.log_random(lengths))

        noisy, marker = memory < 1, None
        model, statistics = self.space.encode(types[:noisy] + types, self.code_of)
        if noisy:
            log_lost = np.asarray(tokens, float) * math.log1p(-memory)
            log_kept = np.log(-np.expm1(log_lost))
            odds = np.rint(np.minimum(log_kept - log_lost, _SUREST) / ODDS_UNIT).astype(np.int64)
            statistics[0], statistics[0, -2], statistics[1:, -1] = 0, 1, odds.view(np.uint64)
            marker = Marker(-log_kept.min(), partial(_with_noise, model, alpha))
            model = marker.charged(0.0)
            # The search counts the marker as an item, and its cluster as a rule.
            log_marker = math.log(alpha) - math.log(alpha + len(types))
            self._log_baseline += math.fsum(log_kept) - log_marker
        blocks = np.zeros(len(statistics), np.int64) if noisy or anchored else lengths
        guides = self.space.guides(model.strings)
        self.problem = Problem(model, statistics, guides, blocks, marker=marker)

    def search(self, seed: int, chains: int, passes: int | None) -> Posterior:
        """The posterior, in which the noise is labelled `NOISE` and counts as no rule."""
        found = search(self.problem, self.alpha, seed, chains, passes)
        labels, marker = found.labels, bool(self.problem.marker)
        if marker:
            labels = renumber(np.where(labels == labels[0], NOISE, labels))[1:] + NOISE
        evidence = found.log_evidence
        return replace(
            found,
            labels=labels,
            log_joint=found.log_joint + self._log_baseline,
            log_evidence=None if evidence is None else evidence + self._log_baseline,
            cluster_counts={count - marker: p for count, p in found.cluster_counts.items()},
        )

    def rule_of(self, strings: Sequence[Symbols]) -> str:
        """A cluster's most probable rule."""
        return likeliest_rule(self.space, strings)

    def predictor(self, posterior: Posterior) -> Predictor:
        """The CRP divides by α and the number of types outside the noise, which is uncertain."""
        n, model = len(self.types), self.problem.model
        if self.problem.marker:
            found = posterior.clusters(-np.log(self.alpha + np.arange(n + 1, -1, -1)))
            noise = found.statistics[:, -2] > 0
            log_share = np.logaddexp.reduce(found.log_probabilities[noise])
        else:
            found, log_share = posterior.clusters(), -math.log(self.alpha + n)
            found = found._replace(log_probabilities=found.log_probabilities + log_share)
            noise = np.zeros(len(found.sizes), bool)
        rules = ~noise & (found.log_probabilities > IMPOSSIBLE / 2)
        clusters = Clusters(*(column[rules] for column in found))
        return _Predictive(
            self.space, model, clusters, math.log(self.alpha) + log_share, self.memory
        )


def log_prior_predictive(
    strings: Sequence[Symbols], memory: float, features: SymbolFeatures
) -> list[float]:
    """Each string's log probability among those of its length, before any has been heard."""
    known = {symbol: code for code, symbol in enumerate(features.bit_of)}
    code_of = corpus.with_new_symbols(known, strings)
    lengths, result = np.fromiter(map(len, strings), np.int64), np.empty(len(strings))
    for length in np.unique(lengths).tolist():
        space = RuleSpace([length], known, features, anchored=False)
        chosen = [string for string in strings if len(string) == length]
        model, statistics = space.encode(chosen[:1], code_of)
        nothing = Clusters(statistics[:0], lengths[:0], lengths[:0], result[:0])
        result[lengths == length] = _Predictive(space, model, nothing, 0.0, memory)(chosen, code_of)
    return result.tolist()


def _with_noise(model: Extended | Noisy, alpha: float, charge: float) -> Extended | Noisy:
    """Each type in the noise takes one factor from the CRP's normaliser.

    The noise's size includes the marker, and the search's own (size − 1)! is taken out.
    """
    others = np.arange(len(model.strings.lengths) - 1)
    factors = np.log(alpha + others[::-1]) - np.log(1 + others) - charge
    return model._replace(log_noise=np.append([0.0, 0.0], factors.cumsum()))


class _Predictive:
    """A new string is noise, or joins a cluster by its size, or starts one of its own."""

    def __init__(
        self,
        space: RuleSpace,
        model: Extended | Noisy,
        clusters: Clusters,
        log_new: float,
        memory: float,
    ) -> None:
        self._space, self._model, self._memory = space, model, memory
        patterns = space.patterns(clusters.statistics, model.strings.codes[clusters.members])
        keys = np.column_stack([patterns.view(np.int64), clusters.sizes])
        kept, log_probabilities = merge_alike(keys, clusters.log_probabilities)
        self._table = np.vstack([patterns[kept], np.zeros((1, patterns.shape[1]), np.uint64)])
        self._clusters = (
            np.append(clusters.sizes[kept], 0),
            np.append(clusters.members[kept], 0),
            np.append(log_probabilities + np.log(clusters.sizes[kept]), log_new),
        )

    def __call__(self, strings: Sequence[Symbols], code_of: Mapping[str, int]) -> Array:
        new, statistics = self._space.encode(strings, code_of, NEW)
        table, scratch = np.vstack([self._table, statistics]), np.empty((2, len(self._table)))
        ratios = np.empty(len(strings))
        kind: Any = type(new)
        compiled(predict, kind)(self._model, new, table, *self._clusters, scratch, ratios)
        if self._memory < 1:
            ratios = np.logaddexp(math.log(self._memory) + ratios, math.log1p(-self._memory))
        return ratios + self._space.log_random(np.fromiter(map(len, strings), np.int64))
