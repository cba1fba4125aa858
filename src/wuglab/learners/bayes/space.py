"""The extended model's rules and their prior, and strings as its statistics."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from wuglab.core.records import Symbols
from wuglab.learners.bayes import classes, contours, prior
from wuglab.learners.bayes.corpus import EDGE, MAX_LENGTH
from wuglab.learners.bayes.extended import WINDOW, Extended, Noisy
from wuglab.learners.bayes.features import EVERYTHING, SymbolFeatures
from wuglab.learners.bayes.likelihood import (
    Strings,
    encode,
    patterns_of,
    search_features,
    statistics_of,
)
from wuglab.learners.crp.model import Array

_TOO_LONG = MAX_LENGTH + 1
"""Stands for any greater length, which only anchored rules allow."""
_GUIDING_VALUES = 128


class RuleSpace:
    """The rules for some strings, given the length of each.

    A random string has one of these lengths, in proportion. With anchored rules it may have any
    length L, as if one more string had been heard whose length is L with chance 1 / L(L + 1).
    """

    def __init__(
        self,
        lengths: Sequence[int],
        code_of: Mapping[str, int],
        features: SymbolFeatures,
        anchored: bool,
    ) -> None:
        self.features, self.edge = features, EDGE * anchored
        self._heard = np.sort(lengths)
        self.whole_lengths: list[int] = np.unique(self._heard[self._heard < _TOO_LONG]).tolist()
        self._width = max([self.edge, *self.whole_lengths])
        self._columns = self._width + self.edge

        # The last row is for any symbol that has no code yet, and for padding.
        sets = [*(features.bit_of.get(symbol, EVERYTHING) for symbol in code_of), EVERYTHING]
        self._lacks = classes.lacks_of(features, sets)
        self._levels = [
            np.array([*(ranks.get(symbol, -1) for symbol in code_of), -1], np.int32)
            for ranks in features.levels.values()
        ]
        self.model = self._tabulate()
        """With no strings, and no noise."""
        self._packed = classes.packed(self._lacks, self.model.classes.bits)

    def log_random(self, lengths: Array) -> Array:
        """The log probability of a random string of each length."""
        heard = self._heard.searchsorted(lengths, "right") - self._heard.searchsorted(lengths)
        shares = heard + bool(self.edge) / (lengths * (lengths + 1.0))
        log_shares = np.log(shares / (len(self._heard) + bool(self.edge)))
        return np.asarray(log_shares - lengths * math.log(self.features.vocabulary))

    def encode(
        self, strings: Sequence[Symbols], code_of: Mapping[str, int], r: np.uint64 | None = None
    ) -> tuple[Extended | Noisy, Array]:
        """The model of some strings, and their statistics, with none for the noise yet."""
        lengths = np.minimum(np.fromiter(map(len, strings), np.int64), _TOO_LONG)
        symbols = np.zeros((len(strings), self._columns), np.uint32)
        starts = encode([string[: self._width] for string in strings], code_of)[0]
        symbols[:, : starts.shape[1]] = starts
        if self.edge:
            ends = encode([string[: -self.edge - 1 : -1] for string in strings], code_of)[0]
            symbols[:, self._columns - ends.shape[1] :] = ends[:, ::-1]
        known = self._known(symbols, lengths)
        shorter = lengths[:, None] <= np.arange(2 * self.edge)
        steps = [contours.steps_of(levels[known]) for levels in self._levels]
        parts = [symbols, lengths[:, None], shorter, *steps]
        codes = np.hstack(parts, dtype=np.uint32, casting="unsafe")
        counts = self._packed[known].reshape(len(strings), -1)
        noise = np.zeros((len(strings), 2), np.uint64)
        statistics = np.hstack([statistics_of(codes, r), counts, noise])
        model, encoded = self.model, self.model.strings._replace(codes=codes, lengths=lengths)
        if self.edge or self.features:
            return model._replace(strings=encoded), statistics
        return Noisy(encoded, model.width, model.log_gains, model.log_noise), statistics

    def guides(self, strings: Strings) -> Array:
        """What the search may divide a cluster by."""
        codes, lengths, edge = strings.codes, strings.lengths, self.edge
        parts = [search_features(codes[:, : self._width], np.minimum(lengths, self._width))]
        if edge:
            edges = np.hstack([codes[:, :edge], codes[:, self._width : self._columns]])
            parts.append(search_features(edges, np.full(len(codes), 2 * edge))[:, edge:])
        known = self._known(codes[:, : self._columns], lengths)
        shares = np.array([self._lacks[column].mean(axis=0) for column in known.T])
        evenest = np.argsort(np.abs(shares - 0.5), axis=None, kind="stable")[:_GUIDING_VALUES]
        columns, values = np.divmod(evenest, max(1, shares.shape[1]))
        steps = codes[:, self._columns + 1 + 2 * edge :]
        lacks = self._lacks[known[:, columns], values]
        return np.hstack([*parts, codes[:, [self._columns]], steps, lacks])

    def patterns(self, statistics: Array, codes: Array) -> Array:
        """Clusters' statistics, made the same for those that the same rules fit."""
        counts = classes.as_flags(self.model.classes, statistics[:, 1 + codes.shape[1] : -2])
        hashed = statistics_of(patterns_of(statistics, codes), np.uint64(1))
        return np.hstack([hashed, counts, np.zeros((len(codes), 2), np.uint64)])

    def _known(self, symbols: Array, lengths: Array) -> Array:
        """Each symbol's row in the tables of features."""
        places = np.append(np.arange(self._width), np.arange(self.edge)[::-1])
        unknown = len(self._lacks) - 1
        return np.where(places < lengths[:, None], np.minimum(symbols, unknown), unknown)

    def _tabulate(self) -> Extended:
        """Half of the prior is for anchored rules, if there are both kinds.

        The other rules' share is divided equally among their lengths. The rules of one length, or
        of one window, are equally likely.
        """
        vocabulary, whole, edge = self.features.vocabulary, self.whole_lengths, self.edge
        kinds, log_v = bool(whole) + bool(edge), math.log(vocabulary)
        log_rule, log_gains = np.full(_TOO_LONG + 1, -np.inf), np.zeros(_TOO_LONG + 1)
        ranges = int(classes.rule_classes(self.features).sum())
        for length in whole:
            log_rule[length] = -math.log(kinds * len(whole) * self._count(ranges, length, 0))
        log_gains[whole] = -self.log_random(np.array(whole, np.int64))
        windows = self._windows(ranges, 1 / kinds) if edge else []
        log_steps = prior.tables("extensions", vocabulary, self._width).log_steps
        nothing = np.zeros((0, 0), np.uint32), np.zeros(0, np.int64)
        room = max(self._columns, (1 + len(windows)) * (1 + len(self._levels)))
        return Extended(
            Strings(*nothing, log_v, log_steps, log_rule),
            classes.tabulate_classes(self.features, len(self._heard) + 1),
            self._contours(),
            width=self._width,
            edge=edge,
            log_gains=log_gains,
            windows=np.array(windows, WINDOW),
            log_noise=np.zeros(0),
            stirling=np.array(prior.stirling(self._columns + 1), float)[1:, 1:].copy(),
            digests=np.zeros(2 + 2 * edge + self._columns * (1 + len(self._levels)), np.uint64),
            work=np.zeros((4, room)),
        )

    def _windows(self, classes: int, share: float) -> list[tuple[int, int, float, float]]:
        """A window is as likely as a random string is to be long enough for it."""
        edges = sorted(product(range(self.edge + 1), repeat=2), key=sum)
        least = np.maximum(1, np.sum(edges, axis=1))
        fits = (np.sum(self._heard >= least[:, None], axis=1) + 1 / least) / (len(self._heard) + 1)
        return [
            (
                left,
                right,
                math.log(share * fit / fits.sum() / self._count(classes, left, right)),
                (left + right) * math.log(self.features.vocabulary) - math.log(fit),
            )
            for (left, right), fit in zip(edges, fits, strict=True)
        ]

    def _count(self, classes: int, left: int, right: int) -> int:
        """The rules on so many positions at each edge."""
        vocabulary, positions = self.features.vocabulary, left + right
        groupings = prior.stirling(self._columns + 1)
        identities = sum(
            math.comb(positions, free) * vocabulary ** (positions - free) * ways * classes**groups
            for free in range(positions + 1)
            for groups, ways in enumerate(groupings[free][: free + 1])
        )
        return identities + sum(
            contours.count_contour_rules(int(levels.max()) + 1, classes + vocabulary, left, right)
            for levels in self._levels
        )

    def _contours(self) -> contours.Contours:
        most = max((levels.max() + 1 for levels in self._levels), default=0)
        counts = [np.bincount(levels[levels >= 0], minlength=most) for levels in self._levels]
        return contours.Contours(
            symbols=np.array(counts, float).reshape(len(counts), most),
            ways=np.zeros(most),
            steps=np.zeros(self._columns, np.int64),
            log_free=np.zeros(self._columns),
            sure=np.zeros(self._columns, np.int64),
            log_prefixes=np.zeros(self._columns + 1),
        )
