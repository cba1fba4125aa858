"""Inflecting a compound like its head: *withstand* gives *withstood* after *stand → stood*."""

from collections.abc import Mapping, Sequence

from wuglab.core.records import Symbols, Word

_SHORTEST = 3

Listed = Mapping[tuple[Symbols, str], Sequence[Symbols]]
"""A training stem and tag → its forms."""


class Heads:
    """A stem's head is the longest training stem that it ends in."""

    def __init__(self, listed: Listed, vowels: set[str]) -> None:
        """A stem cannot be a head if a training stem that ends in it inflects differently.

        For example, *delight → delighted* rules out *light → lit*.
        """
        self._listed, self._vowels, self._heads = listed, vowels, dict(listed)
        for (stem, tag), forms in listed.items():
            for start in self._starts(stem):
                followed = self._heads.get((stem[start:], tag), ())
                if followed and not any(stem[:start] + form in forms for form in followed):
                    del self._heads[stem[start:], tag]

    def forms(self, word: Word) -> list[Symbols]:
        for start in self._starts(word.stem):
            if (head := (word.stem[start:], word.tag)) in self._listed:
                return [word.stem[:start] + form for form in self._heads.get(head, ())]
        return []

    def _starts(self, stem: Symbols) -> range:
        vowel = next((n for n, s in enumerate(stem) if s in self._vowels), 0)
        return range(vowel + 1, len(stem) - _SHORTEST + 1)
