"""Cutting the steps at one edge of each word into morphs, each tied to the features that it marks.

The search is greedy, by description length. A morph saves spelling its steps out in each word that
has it. It costs its own spelling, its features, and saying which of the words with those features
have it. Spelling is cheap in the first round and dearer in each of the next, so the morphs that go
most surely with their features are found first, and the others among what those leave.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from wuglab.core.measures import log_choose
from wuglab.core.records import Symbols
from wuglab.learners.morphology.changes import REPEAT
from wuglab.learners.morphology.grammar.edges import REMOVE, Edge, is_added, possible_morphs
from wuglab.learners.morphology.schemas import Condition, Index

_STEP_COSTS = (0.5, 1.0, 2.0, 4.0, 8.0)
"""Nats to spell out one step of one word, in each round."""
_REMOVING_FROM = 2.0
"""Morphs that remove segments wait for this round, so that none absorbs an affix beside it."""
_LISTING_COST = 2.0
"""Nats to spell one step of a morph."""
_MOST_FEATURES = 4
_LEAST_SHORT_SHARE, _LEAST_LONG_SHARE = 0.4, 0.2
"""Of the words with its features, for a morph of one step and for a longer one."""

Place = tuple[int, int]
"""A word, and the first of some steps at its edge."""


@dataclass(eq=False)
class Morph:
    """Some steps, the features that a word needs to take them, and where words do."""

    steps: Symbols
    features: tuple[Condition, ...] = ()
    places: list[Place] = field(default_factory=list)
    family: object = field(default_factory=object)
    """What the variants of one morph share."""
    is_sure: bool = True
    """Whether most words with its features have it."""


class Segmentation:
    """The morphs at one edge of some words. Each step of each word ends up in one morph."""

    def __init__(
        self, edges: Sequence[Edge], abstract: Sequence[Symbols], index: Index, side: int
    ) -> None:
        """`abstract` holds each edge's text with its alternations."""
        self._index, self._side, self._edges = index, side, edges
        self._spellings = [
            (edge.steps(text), edge.steps()) for edge, text in zip(edges, abstract, strict=True)
        ]
        self._owners: list[list[Morph | None]] = [[None] * len(s) for s, _ in self._spellings]
        self._features = {
            condition: words
            for name in sorted(index.groups("feature"))
            if (words := index.meeting([condition := Condition.equal("feature", name)]))
            != index.everything
        }
        self._removing: dict[int, int] = defaultdict(int)
        """For each step, the words in which a morph already removes a segment there."""
        self.morphs: list[Morph] = []
        candidates = self._candidates()
        for cost in _STEP_COSTS:
            self._extract(candidates, cost)
        self._join_neighbours()
        self._settle_the_rest()
        self.morphs = self._merged()

    def _candidates(self) -> dict[Symbols, list[Place]]:
        found, pieces = defaultdict(list), cache(possible_morphs)
        for word, spellings in enumerate(self._spellings):
            for steps, start in pieces(*spellings):
                found[steps].append((word, start))
        return {steps: places for steps, places in found.items() if len(places) > 1}

    def _extract(self, candidates: dict[Symbols, list[Place]], cost: float) -> None:
        """Take the best morph until none gains. The search is lazy, since gains seldom rise."""
        queue = [
            (-(len(places) * cost - _LISTING_COST) * len(steps), rank, steps)
            for rank, (steps, places) in enumerate(candidates.items())
            if cost >= _REMOVING_FROM or steps[0][0] != REMOVE
        ]
        heapq.heapify(queue)
        while queue and queue[0][0] < 0:
            _, rank, steps = heapq.heappop(queue)
            owners, length = self._owners, len(steps)
            free = [p for p in candidates[steps] if not any(owners[p[0]][p[1] : p[1] + length])]
            if len(free) < 2:
                del candidates[steps]
                continue
            candidates[steps] = free
            gain, features, scope = self._best_features(steps, free, cost)
            if gain > 0 and (not queue or gain >= -queue[0][0]):
                places = self._one_each(free, scope, len(steps))
                self._add(
                    Morph(steps, features, places, is_sure=len(places) > 0.6 * scope.bit_count())
                )
            if gain > 0:
                heapq.heappush(queue, (-gain, rank, steps))

    def _best_features(
        self, steps: Symbols, places: Sequence[Place], cost: float
    ) -> tuple[float, tuple[Condition, ...], int]:
        """The gain under the best conjunction of features, and the words that have those."""
        users, scope = self._index.as_bits([word for word, _ in places]), 0
        for start in {start for _, start in places}:
            able = self._index.meeting(needed(steps, start, self._side))
            scope |= able if is_added(steps[0]) else able & ~self._removing[start]
        price = math.log(1 + len(self._features))

        def gain(scope: int) -> float:
            count, size = (users & scope).bit_count(), scope.bit_count()
            return count * len(steps) * cost - log_choose(size, count) if count > 1 else -math.inf

        best, chosen = gain(scope), list[Condition]()
        # A change of the stem that also adds segments is phonology, and marks no feature.
        useful = {} if _replaces(steps) else self._features
        for _ in range(_MOST_FEATURES):
            inside = users & scope
            useful = {c: words for c, words in useful.items() if (words & inside).bit_count() > 1}
            gains = {
                c: gain(scope & words) - price * (len(chosen) + 1) for c, words in useful.items()
            }
            if max(gains.values(), default=best) <= best:
                break
            chosen.append(max(gains, key=gains.__getitem__))
            best, scope = gains[chosen[-1]], scope & useful[chosen[-1]]
        least = _LEAST_SHORT_SHARE if len(steps) == 1 else _LEAST_LONG_SHARE
        if (users & scope).bit_count() < least * scope.bit_count():
            return 0.0, (), 0
        return best - _LISTING_COST * (len(steps) + 1), tuple(chosen), scope

    def _one_each(self, places: Sequence[Place], scope: int, length: int) -> list[Place]:
        """A place for each word in the scope: the one with the commonest neighbouring steps."""
        by_word, inside = defaultdict(list), self._index.flags(scope)
        for place in places:
            if inside[place[0]]:
                by_word[place[0]].append(place)
        if all(len(own) == 1 for own in by_word.values()):
            return [own[0] for own in by_word.values()]

        def neighbours(place: Place) -> tuple[tuple[int, Symbols], ...]:
            steps, start = self._spellings[place[0]][0], place[1]
            return (0, steps[start - 1 : start]), (1, steps[start + length : start + length + 1])

        votes = Counter(
            n for own in by_word.values() for n in {n for p in own for n in neighbours(p)}
        )
        return [
            max(own, key=lambda p: sum(votes[n] for n in neighbours(p))) for own in by_word.values()
        ]

    def _add(self, morph: Morph) -> None:
        self.morphs.append(morph)
        for word, start in morph.places:
            self._owners[word][start : start + len(morph.steps)] = [morph] * len(morph.steps)
        for start in {start for _, start in morph.places} if morph.steps[0][0] == REMOVE else ():
            words = [word for word, at in morph.places if at == start]
            self._removing[start] |= self._index.as_bits(words)

    def _join_neighbours(self) -> None:
        """Merge a morph into its neighbours if it marks no feature that they do not.

        Either it nearly always stands beside one with the same features, or it is a single step
        that the neighbour's features predict better than its own.
        """
        for morph in [each for each in self.morphs[::-1] if is_added(each.steps[0])]:
            own, is_short = set(morph.features), len(morph.steps) == 1
            for way in (1, -1):
                hosts: dict[tuple[object, frozenset[Condition]], list[Place]] = defaultdict(list)
                for place in morph.places:
                    host = self._beside(place, len(morph.steps), way)
                    if host and is_added(host.steps[0]) and host.family is not morph.family:
                        hosts[host.family, frozenset(host.features)].append(place)
                for (family, its), places in hosts.items():
                    bound = len(places) >= 0.9 * len(morph.places) and (
                        own == its or (is_short and own > its)
                    )
                    if bound or (is_short and not morph.is_sure and own < its and len(places) > 1):
                        self._grow(places, morph.steps, way, family)
                morph.places = [(w, at) for w, at in morph.places if self._owners[w][at] is morph]

    def _settle_the_rest(self) -> None:
        """Steps in no morph make a variant of a morph beside them, or else a morph of their own.

        They join the neighbour that they most often accompany, by preference the outer one.
        """
        options: dict[tuple[Symbols, int, object], list[Place]] = defaultdict(list)
        for steps, place in self._free_runs():
            for way in (1, -1) if is_added(steps[0]) else ():
                if (host := self._beside(place, len(steps), way)) and is_added(host.steps[0]):
                    options[steps, way, host.family].append(place)
        sizes = Counter(morph.family for morph in self.morphs for _ in morph.places)

        def merit(key: tuple[Symbols, int, object]) -> float:
            count = len(options[key])
            return (count - 1) * count / sizes[key[2]] * (2 if key[1] > 0 else 1)

        for key in sorted(options, key=merit, reverse=True):
            if len(places := [(w, at) for w, at in options[key] if not self._owners[w][at]]) > 1:
                self._grow(places, *key)
        alone = defaultdict(list)
        for steps, place in self._free_runs():
            alone[steps].append(place)
        for steps, places in alone.items():
            self._add(Morph(steps, (), places))

    def _merged(self) -> list[Morph]:
        """The morphs that are still in use, one for all with the same steps and features."""
        alike: dict[object, Morph] = {}
        for morph in sorted(self.morphs, key=lambda morph: -len(morph.places)):
            first = alike.setdefault((morph.steps, frozenset(morph.features)), morph)
            first.places = first.places if first is morph else first.places + morph.places
        return [morph for morph in alike.values() if morph.places]

    def _free_runs(self) -> list[tuple[Symbols, Place]]:
        runs = []
        for word, owners in enumerate(self._owners):
            start = 0
            while start < len(owners):
                stop = start + 1
                if not owners[start]:
                    steps = self._spellings[word][not is_added(self._spellings[word][1][start])]
                    while (
                        stop < len(owners)
                        and not owners[stop]
                        and REPEAT not in steps[stop - 1] + steps[stop]
                    ):
                        stop += 1
                    runs.append((steps[start:stop], (word, start)))
                start = stop
        return runs

    def _beside(self, place: Place, length: int, way: int) -> Morph | None:
        word, start = place
        at = start + length if way > 0 else start - 1
        return self._owners[word][at] if 0 <= at < len(self._owners[word]) else None

    def _grow(self, places: Sequence[Place], steps: Symbols, way: int, family: object) -> None:
        """Join some steps to the family's morph beside them, which makes a variant of it."""
        hosts: dict[Morph, list[Place]] = defaultdict(list)
        for word, start in places:
            if (host := self._beside((word, start), len(steps), way)) and host.family is family:
                hosts[host].append((word, start if way > 0 else start - len(host.steps)))
        for host, grown in hosts.items():
            left = {(word, start + len(steps) * (way > 0)) for word, start in grown}
            host.places = [place for place in host.places if place not in left]
            joined = steps + host.steps if way > 0 else host.steps + steps
            self._add(Morph(joined, host.features, grown, family))


def needed(steps: Symbols, start: int, side: int) -> Iterator[Condition]:
    """What a stem must have for some steps that come after so many others."""
    for depth, step in enumerate(steps, start):
        if step[0] == REMOVE:
            yield Condition.equal(-1 - depth if side > 0 else depth, step[1:])


def _replaces(steps: Symbols) -> bool:
    return is_added(steps[-1]) and not is_added(steps[0])
