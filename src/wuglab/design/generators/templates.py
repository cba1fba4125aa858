"""Templates: literal words, and slots that are filled from pools."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import itemgetter
from random import Random
from typing import Any, ClassVar, NamedTuple

from wuglab.core.records import Symbols
from wuglab.design.features import Constraint
from wuglab.design.generators.protocol import Sample, Sides, shuffled
from wuglab.design.pools import Words


class Slot(NamedTuple):
    """A place for one word. Distinct slots of one template never hold the same word."""

    name: str
    pool: str
    distinct: bool


Side = tuple[str | Slot, ...]
Binding = dict[Slot, str]


@dataclass(frozen=True)
class Template:
    """A string; or two that share their slots, as a rule and its foil or a stem and its form do."""

    sides: tuple[Side, ...]
    source: str
    tag: str = ""
    where: tuple[Constraint, ...] = ()

    frequency: ClassVar[float] = 1.0
    listed: ClassVar[Sides] = ()

    @cached_property
    def slots(self) -> list[Slot]:
        return list(dict.fromkeys(part for part in chain(*self.sides) if isinstance(part, Slot)))

    @property
    def literals(self) -> list[str]:
        return [part for part in chain(*self.sides) if isinstance(part, str)]

    @property
    def pools(self) -> set[str]:
        return {slot.pool for slot in self.slots}

    @property
    def content(self) -> Any:
        return self.sides, self.tag, self.frequency, *(each.text for each in self.where)

    @property
    def counted(self) -> bool:
        return not self.where and len({slot.pool for slot in self.slots if slot.distinct}) < 2

    def capacity(self, sizes: Mapping[str, int], enough: int) -> int:
        """How many ways there are to fill the slots. Shared words and `where` may allow fewer."""
        return math.prod(_options(self.slots, sizes))

    def sample(self, words: Words, rng: Random, start: Sides = ()) -> Sample:
        """Each way to fill the open slots; None where distinct slots clash, or `where` fails."""
        if (given := self._bind(start, words)) is None:
            return
        slots = [slot for slot in self.slots if slot not in given]
        options = _options(slots, words.sizes)
        # An item's words stand in one row: the literals and given words, then the open slots'.
        fixed = {word: word for word in self.literals} | given
        places = {part: at for at, part in enumerate([*fixed, *slots])}
        sides = [_picker([places[part] for part in side]) for side in self.sides]
        distinct = [places[slot] for slot in self.slots if slot.distinct]
        held = _picker(distinct)
        shared = Counter(slot.pool for slot in slots if slot.distinct)
        steps = [
            (words.pools[pool], count, pool if is_distinct and shared[pool] > 1 else None)
            for (_, pool, is_distinct), count in zip(slots, options, strict=True)
        ]
        start_of_row = tuple(fixed.values())
        for number in shuffled(math.prod(options), rng):
            row = start_of_row
            used: dict[str, list[int]] = {}
            for pool, count, name in steps:
                number, index = divmod(number, count)
                if name is not None:
                    # The index counts only the words that earlier slots have left.
                    earlier = used.setdefault(name, [])
                    for skipped in earlier:
                        index += index >= skipped
                    insort(earlier, index)
                row += (pool[index],)
            clash = len(set(held(row))) < len(distinct)
            if self.where and not clash:
                clash = not self._fits({slot: row[places[slot]] for slot in self.slots})
            yield None if clash else tuple([side(row) for side in sides])

    def makes(self, start: Sides, words: Words) -> bool:
        return self._bind(start, words) is not None

    def _bind(self, start: Sides, words: Words) -> Binding | None:
        """The slots' words, if the template's first sides can make these."""
        binding: Binding = {}
        for side, symbols in zip(self.sides, start, strict=False):
            if len(side) != len(symbols):
                return None
            for part, symbol in zip(side, symbols, strict=True):
                if (part if isinstance(part, str) else binding.setdefault(part, symbol)) != symbol:
                    return None
        held = [word for slot, word in binding.items() if slot.distinct]
        in_pools = all(word in words.members[slot.pool] for slot, word in binding.items())
        fits = in_pools and len(set(held)) == len(held) and self._fits(binding)
        return binding if fits else None

    def _fits(self, binding: Binding) -> bool:
        named = {slot.name: word for slot, word in binding.items()} if self.where else {}
        return all(each.holds(named) for each in self.where)


def _picker(places: list[int]) -> Callable[[Symbols], Symbols]:
    """`itemgetter`, which gives a tuple for one place or none too."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _options(slots: Sequence[Slot], sizes: Mapping[str, int]) -> list[int]:
    taken: Counter[str] = Counter()
    options = []
    for slot in slots:
        options.append(max(0, sizes[slot.pool] - taken[slot.pool] * slot.distinct))
        taken[slot.pool] += slot.distinct
    return options
