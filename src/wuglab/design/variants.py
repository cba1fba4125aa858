"""The exceptions that a type has among its own tokens."""

from collections import defaultdict
from itertools import islice
from random import Random

from wuglab.design.generators.protocol import Generator, Language, Sides, patiently
from wuglab.design.model import Design
from wuglab.design.pools import Words


class Variants:
    """Makes each type's exceptions, in a design whose exceptions are in tokens."""

    def __init__(self, design: Design, words: Words) -> None:
        self._design, self._words, self._count = design, words, 1 + design.inflects
        self._regular = Language(design.rules, words, sides=self._count)
        self._by_type: dict[Sides, list[Generator]] = defaultdict(list)
        for generator in design.exceptions:
            self._by_type[generator.listed[: self._count]].append(generator)

    def of(self, sides: Sides, rng: Random) -> list[tuple[Sides, Generator]]:
        """One from each exception that can make one, which breaks the rule and is no test item."""
        return [
            (item[self._count :], generator)
            for generator in self._by_type[()] + self._by_type.get(sides, [])
            for item in islice(patiently(generator.sample(self._words, rng, sides), self._fits), 1)
        ]

    def _fits(self, item: Sides) -> bool:
        design, variant = self._design, item[self._count :]
        is_tested = design.readings(variant, "")[0] in design.reserved
        return not is_tested and variant not in self._regular
