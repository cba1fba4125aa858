"""Strings that are one or two changes away from a language's own, and outside it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from random import Random
from typing import Any, ClassVar, NamedTuple

from wuglab.core.records import Symbols
from wuglab.design.generators.protocol import (
    Generator,
    Language,
    Sample,
    Sides,
    in_turn,
    patiently,
    shuffled,
)
from wuglab.design.pools import Words

TRIES = 500
"""The changes that are tried on one string."""
_BARREN = 100
"""So many strings in a row with no near miss are taken to mean that the rest have none."""


class Perturbation(NamedTuple):
    """How a string is changed. The fields are keys of `foil` and of `exception`."""

    edits: int | None
    swaps: int | None
    at: list[int] | None
    using: str | None
    repeats: bool
    """Whether a symbol may occur twice in the result."""

    def alphabet(self, generators: Sequence[Generator], words: Words) -> list[str]:
        """The symbols that an edit may bring in: by default those of the same generators."""
        if self.using:
            return list(words.pools[self.using])
        pools = sorted({pool for each in generators for pool in each.pools})
        literals = [word for each in generators for word in each.literals]
        return list(dict.fromkeys(literals + [w for pool in pools for w in words.pools[pool]]))

    def of(self, string: Symbols, alphabet: Sequence[str], rng: Random) -> Iterator[Symbols]:
        """Distinct changed strings, each as likely as any other to come next."""
        size, count = len(string), self.edits or 2 * (self.swaps or 0)
        named = {at - 1 if at > 0 else size + at for at in self.at or range(1, size + 1)}
        open_places = [place for place in range(size) if place in named]
        fillings = len(alphabet) ** count if self.edits else 1
        for number in islice(shuffled(math.comb(len(open_places), count) * fillings, rng), TRIES):
            choice, filling = divmod(number, fillings)
            chosen, changed = _combination(open_places, count, choice), list(string)
            if self.edits:
                for place in chosen:
                    filling, index = divmod(filling, len(alphabet))
                    changed[place] = alphabet[index]
            else:
                rng.shuffle(chosen)
                for left, right in zip(chosen[::2], chosen[1::2], strict=True):
                    changed[left], changed[right] = string[right], string[left]
            differs = all(changed[place] != string[place] for place in chosen)
            if differs and (self.repeats or len(set(changed)) == size):
                yield tuple(changed)


def _combination(values: Sequence[int], count: int, rank: int) -> list[int]:
    """The combination of this rank, by the combinatorial number system."""
    chosen, index = [], len(values)
    for left in range(count, 1, -1):
        while math.comb(index, left) > rank:
            index -= 1
        rank -= math.comb(index, left)
        chosen.append(values[index])
    return [*chosen, values[rank]]


def with_rivals(rivals: Iterator[Iterator[Sides]]) -> Iterator[Sides]:
    """Each string with one of its rivals, then each with a second, and so on."""

    def fertile() -> Iterator[Iterator[Sides]]:
        barren = 0

        def counted(own: Iterator[Sides]) -> Iterator[Sides]:
            nonlocal barren
            barren += 1
            for item in own:
                barren = 0
                yield item

        for own in rivals:
            yield counted(own)
            if barren == _BARREN:
                return

    return in_turn(fertile())


@dataclass(frozen=True, eq=False)
class NearMisses:
    """Exceptions that are near misses of the rule's strings."""

    rules: tuple[Generator, ...]
    change: Perturbation
    source: str
    joined: bool
    """Whether an item is the rule's string and its near miss, or the near miss alone."""

    tag: ClassVar[str] = ""
    frequency: ClassVar[float] = 1.0
    counted: ClassVar[bool] = False
    listed: ClassVar[Sides] = ()
    literals: ClassVar[tuple[str, ...]] = ()

    @property
    def pools(self) -> list[str]:
        return [self.change.using] if self.change.using else []

    @property
    def content(self) -> Any:
        return self.change, self.joined

    def capacity(self, sizes: Mapping[str, int], enough: int) -> int:
        return enough

    def sample(self, words: Words, rng: Random, start: Sides = ()) -> Sample:
        alphabet, regular = _surroundings(self, words)

        def misses(string: Symbols) -> Iterator[Sides]:
            for miss in self.change.of(string, alphabet, rng):
                if (miss,) not in regular:
                    yield (string, miss) if self.joined else (miss,)

        if start:
            return misses(start[0])
        rules = rng.sample(self.rules, len(self.rules))
        drawn = in_turn(patiently(each.sample(words, rng)) for each in rules)
        return with_rivals(misses(sides[0]) for sides in drawn)

    def makes(self, start: Sides, words: Words) -> bool:
        """Whether an item can begin so: with a string of the rule just if it is `joined`."""
        return (start[:1] in _surroundings(self, words)[1]) == self.joined


@lru_cache(maxsize=2)
def _surroundings(misses: NearMisses, words: Words) -> tuple[list[str], Language]:
    return misses.change.alphabet(misses.rules, words), Language(misses.rules, words, sides=1)
