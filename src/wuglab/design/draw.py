"""Drawing the training types of one data set from a design's generators."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.records import Symbols
from wuglab.core.seeds import stream
from wuglab.design.generators.phrased import OPEN_LENGTH, Phrased
from wuglab.design.generators.protocol import (
    Generator,
    Language,
    Sample,
    Sides,
    in_turn,
    patiently,
)
from wuglab.design.model import DataSet, Design, Sizes
from wuglab.design.pools import Words
from wuglab.design.variants import Variants

COUNTED = 20_000
"""Up to so many items are drawn merely to say exactly how few there are."""

Usable = Callable[[Sides, Generator], bool]


class Drawn(NamedTuple):
    sides: Sides
    generator: Generator


@lru_cache(maxsize=8)
def words_of(design: Design, sizes: Sizes, seed: int) -> Words:
    design = design.of(sizes)
    return Words(design.pools, dict(sizes), design.literals, seed)


def capacity(generators: Iterable[Generator], sizes: Mapping[str, int], enough: int) -> int:
    """An upper bound on the items that some generators make, or else at least `enough`."""
    return sum(generator.capacity(sizes, enough) for generator in generators)


def training_types(
    design: Design, words: Words, rng: Random
) -> tuple[Iterator[Drawn], Iterator[Drawn]]:
    """All distinct rule-following types, and all exceptions, each in a random order."""
    exceptions = () if design.exposure.in_tokens else design.exceptions

    def identity(sides: Sides, tag: str) -> object:
        return design.readings(sides, tag)[0] if design.inflects else sides

    taken = {identity(g.listed, g.tag) for g in design.rules + exceptions if g.listed}
    regular = Language(design.rules, words, sides=1 + design.inflects)
    spent: set[str] = set()
    variants = Variants(design, words) if design.exposure.in_tokens else None

    def is_new(sides: Sides, generator: Generator) -> bool:
        if generator.listed:
            return True
        tested = design.reserved and design.readings(sides, generator.tag)[0] in design.reserved
        if tested or (key := identity(sides, generator.tag)) in taken:
            return False
        if variants and not variants.of(sides, rng):
            return False
        if design.exposure.disjoint:
            if not spent.isdisjoint(own := set(chain(*sides)).difference(generator.literals)):
                return False
            spent.update(own)
        taken.add(key)
        return True

    def is_new_exception(sides: Sides, generator: Generator) -> bool:
        if generator.tag or sides not in regular:
            return is_new(sides, generator)
        if generator.listed:
            raise InputError(f"{generator.source} is an exception, but it follows the rule.")
        return False

    def sample(generator: Generator) -> Sample:
        if design.exposure.disjoint and not generator.listed:
            return _of_unspent_words(generator, words, spent, rng)
        return generator.sample(words, rng)

    def of(generators: Sequence[Generator], usable: Usable) -> Iterator[Drawn]:
        shuffled = rng.sample(generators, len(generators))
        return in_turn(usable_items(each, sample(each), usable) for each in shuffled)

    return of(design.rules, is_new), of(exceptions, is_new_exception)


def _of_unspent_words(generator: Generator, words: Words, spent: set[str], rng: Random) -> Sample:
    """Items made of unused words. The pools are filtered again as each eighth is used up."""
    while True:
        left, before = words.without(spent), len(spent)
        step = 1 + min(len(left.pools[pool]) for pool in generator.pools) // 8
        for sides in generator.sample(left, rng):
            yield sides
            if len(spent) >= before + step:
                break
        else:
            return


def draw_training(design: Design, data: DataSet) -> tuple[list[Drawn], list[Drawn]]:
    """Exactly as many rule-following types and exceptions as the data set asks for.

    Where the exceptions are in tokens, every type follows the rule, and is the same at any rate.
    """
    data = of_types(design, data)
    words = words_of(design, data.sizes, data.seed)
    rules, exceptions = training_types(design, words, stream("train", data))
    context = f" ({data.types:,} types, {data.exceptions:,} of them exceptions)"
    kinds = {
        "exception": (exceptions, design.exceptions, data.exceptions),
        "rule": (rules, design.rules, data.types - data.exceptions),
    }
    drawn = {}
    for name, (source, generators, wanted) in kinds.items():
        bound = capacity(generators, dict(data.sizes), wanted) if wanted else 0
        drawn[name] = [] if COUNTED < bound < wanted else list(islice(source, wanted))
        if len(drawn[name]) < wanted:
            hint = " with no word in two of them" * design.exposure.disjoint
            hint += " with an exception that breaks the rule" * design.exposure.in_tokens
            if any(isinstance(each, Phrased) and each.endless for each in generators):
                hint = f" of up to {OPEN_LENGTH} symbols. For longer ones, give train.length"
            raise InputError(
                f"The sweep needs {wanted:,} distinct types from train.{name}{context}, but it "
                f"can make {how_few(len(drawn[name]), bound, wanted, generators)}{hint}."
            )
    return drawn["rule"], drawn["exception"]


def of_types(design: Design, data: DataSet) -> DataSet:
    """The data set as its types are drawn: with no exceptions, if those are in tokens."""
    return data._replace(exceptions=0) if design.exposure.in_tokens else data


def how_few(drawn: int, bound: int, wanted: int, generators: Sequence[Generator]) -> str:
    """Such as `only 12` or `at most 30,000`: how many items the generators can make.

    A bound that was too large to draw is exact only for one generator that counts its items.
    """
    if not COUNTED < bound < wanted:
        return f"only {drawn:,}"
    exact = len(generators) == 1 and generators[0].counted
    return f"{'only' if exact else 'at most'} {bound:,}"


def draw_background(design: Design, sizes: Sizes, seed: int, count: int) -> list[Symbols]:
    """Strings of the rule and of the exceptions alike, whatever their shares in training."""
    words, rng = words_of(design, sizes, seed), stream("background", sizes, seed)
    groups = (
        in_turn(patiently(each.sample(words, rng)) for each in generators)
        for generators in (design.rules, design.exceptions)
    )
    return [sides[-1] for sides in islice(in_turn(groups), count)]


def usable_items(generator: Generator, sample: Sample, usable: Usable) -> Iterator[Drawn]:
    for sides in patiently(sample, lambda sides: usable(sides, generator)):
        yield Drawn(sides, generator)
