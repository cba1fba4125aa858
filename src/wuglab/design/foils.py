"""Foils that no template states: near misses, part-words, and strings of weaker chunks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, pairwise, repeat
from random import Random
from typing import NamedTuple

from wuglab.core.records import Symbols
from wuglab.design.chunk_strength import ChunkStrength
from wuglab.design.generators.near_misses import TRIES, Perturbation, with_rivals
from wuglab.design.generators.protocol import Sides, in_turn, shuffled

_RIVALS_WEIGHED = 100
_RANKED = 200
"""The least number of strings, if there are so many, whose halves count as strong and weak."""


class FoilSources(NamedTuple):
    """What a test set's foils are made from."""

    types: Sequence[Symbols]
    """The training types that follow the rule: in a stream, its words."""
    heard: Mapping[Symbols, int]
    """The strings that a learner is given, with their tokens."""
    alphabet: Sequence[str]
    is_foil: Callable[[Symbols], bool]
    """Whether a string is outside the language, and not in training."""
    wanted: int
    rng: Random


class Foils(NamedTuple):
    """The keys of a test's `foil` table."""

    kind: str
    change: Perturbation
    within: float | None
    """By what share of the rule's member a foil may differ in chunk strength, if they match."""

    def pairs(self, members: Iterator[Symbols], context: FoilSources) -> Iterator[Sides]:
        """Each of the rule's members with a foil, then each with another, and so on."""
        if self.kind == "weaker-chunks":
            return _by_strength(members, context)
        rivals = self._rivals(context)
        return with_rivals(zip(repeat(member), rivals(member)) for member in members)

    def _rivals(self, context: FoilSources) -> Callable[[Symbols], Iterator[Symbols]]:
        if self.kind == "part-word":
            return _part_words(context)
        if self.kind == "non-word":
            return _non_words(context)

        def changed(member: Symbols) -> Iterator[Symbols]:
            return self.change.of(member, context.alphabet, context.rng)

        if self.within is None:
            return lambda member: filter(context.is_foil, changed(member))
        matcher = _Matcher(context, self.within)
        return lambda member: matcher.foils(member, changed(member))


class _Matcher:
    """Keeps the pairs level in chunk strength: in its sum, and in how often each member leads.

    Taking each member's nearest foil is not enough, since a change mostly weakens a string: every
    foil could be a little weaker, and chunk strength alone would still pass the test.
    """

    def __init__(self, context: FoilSources, within: float) -> None:
        self._strength = ChunkStrength(context.heard.items())
        self._is_foil, self._within = context.is_foil, within
        self._lead, self._total = 0, 0.0

    def foils(self, member: Symbols, changed: Iterable[Symbols]) -> Iterator[Symbols]:
        own = self._strength(member)
        gaps = {foil: own - self._strength(foil) for foil in islice(changed, _RIVALS_WEIGHED)}
        near = {foil: gap for foil, gap in gaps.items() if abs(gap) <= self._within * own}
        while level := [foil for foil, gap in near.items() if gap * self._lead <= 0]:
            foil = min(level, key=lambda foil: abs(self._total + near[foil]))
            gap = near.pop(foil)
            if self._is_foil(foil):
                self._lead += (gap > 0) - (gap < 0)
                self._total += gap
                yield foil


def _by_strength(members: Iterator[Symbols], context: FoilSources) -> Iterator[Sides]:
    """Among strings of one length, each of the stronger half against one of the weaker."""
    strength = cache(ChunkStrength(context.heard.items()))
    by_length = defaultdict(list)
    for member in islice(members, max(2 * context.wanted, _RANKED)):
        by_length[len(member)].append(member)

    def against(string: Symbols, weak: list[Symbols], first: int) -> Iterator[Sides]:
        rivals = (weak[(first + step) % len(weak)] for step in range(len(weak)))
        return ((string, rival) for rival in rivals if strength(rival) < strength(string))

    rounds = []
    for strings in by_length.values():
        strings.sort(key=strength)
        half = len(strings) // 2
        weak, strong = strings[:half], strings[len(strings) - half :]
        rounds += [against(string, weak, place) for place, string in enumerate(strong)]
    context.rng.shuffle(rounds)
    return in_turn(rounds)


def _part_words(context: FoilSources) -> Callable[[Symbols], Iterator[Symbols]]:
    """The end of one word and the start of another, as long as the word that it is set against.

    They are those that the stream holds, unless it has none, as when each line is one word.
    """
    endings, beginnings = defaultdict(set), defaultdict(set)
    for word in context.types:
        for cut in range(1, len(word)):
            beginnings[word[:cut]].add(word)
            endings[word[cut:]].add(word)

    def spans_two(string: Symbols) -> bool:
        cuts = ((endings.get(string[:n]), beginnings.get(string[n:])) for n in range(len(string)))
        return any(ends and begins and (len(ends) > 1 or ends != begins) for ends, begins in cuts)

    @cache
    def of_length(length: int) -> list[Symbols]:
        inside = set(_windows(context.types, length))

        def usable(strings: Iterable[Symbols]) -> list[Symbols]:
            fresh = (each for each in dict.fromkeys(strings) if each not in inside)
            return [each for each in fresh if spans_two(each) and context.is_foil(each)]

        joins = (
            word[-cut:] + other[: length - cut]
            for word, other in _some_pairs(context.types, context.rng)
            for cut in range(max(1, length - len(other) + 1), min(length, len(word)))
        )
        return usable(_windows(context.heard, length)) or usable(joins)

    def rivals(word: Symbols) -> Iterator[Symbols]:
        strings = of_length(len(word))
        return (strings[index] for index in shuffled(len(strings), context.rng))

    return rivals


def _some_pairs(words: Sequence[Symbols], rng: Random) -> Iterator[tuple[Symbols, Symbols]]:
    for number in islice(shuffled(len(words) ** 2, rng), TRIES * _RIVALS_WEIGHED):
        yield words[number // len(words)], words[number % len(words)]


def _windows(strings: Iterable[Symbols], length: int) -> Iterator[Symbols]:
    return (each[at : at + length] for each in strings for at in range(len(each) - length + 1))


def _non_words(context: FoilSources) -> Callable[[Symbols], Iterator[Symbols]]:
    """Different heard symbols, none of which was ever heard just after the one before it."""
    symbols = list(dict.fromkeys(symbol for word in context.types for symbol in word))
    neighbours = set(_windows(context.heard, 2))

    def rivals(word: Symbols) -> Iterator[Symbols]:
        tries = range(TRIES if len(word) <= len(symbols) else 0)
        made = set()
        for string in (tuple(context.rng.sample(symbols, len(word))) for _ in tries):
            unheard = len(string) > 1 and neighbours.isdisjoint(pairwise(string))
            if unheard and string not in made and context.is_foil(string):
                made.add(string)
                yield string

    return rivals
