"""From the training types to what is heard: their ranks and tokens, variants and streams."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from math import exp
from typing import NamedTuple

from wuglab.core.apportion import apportion
from wuglab.core.errors import InputError
from wuglab.core.records import Template
from wuglab.core.seeds import stream
from wuglab.design.draw import Drawn, words_of
from wuglab.design.generators.listed import Listed
from wuglab.design.generators.phrased import Phrased
from wuglab.design.generators.protocol import Sides, in_turn
from wuglab.design.model import PER_LINE, DataSet, Design
from wuglab.design.tokens import counts_by_length, stream_order, token_counts
from wuglab.design.variants import Variants

Labelled = tuple[Drawn, Template]


class Repetition(NamedTuple):
    """One repetition of the training."""

    types: Sequence[Labelled]
    """Distinct items: each variant of a type, or each line of a stream."""
    counts: list[int] | None
    order: list[int] | None = None
    variants: Sequence[Drawn] = ()
    """Every exception that the types have among their tokens at some rate, if not at this."""


def expose(design: Design, data: DataSet, types: Sequence[Labelled]) -> Repetition:
    """Give the types their tokens, and then their variants or their stream.

    `types` is in a random order.
    """
    types = _ranked(types, design.presentation.most_frequent, data.seed)
    weights = None
    if design.presentation.frequencies == "weights":
        types, weights = _by_weight(design, data, types)
    counts = token_counts(design, len(types), data.sizes, weights)
    if by_length := design.exposure.tokens_by_length:
        counts = counts_by_length(by_length, [len(drawn.sides[0]) for drawn, _ in types])
    if counts and design.exposure.stream:
        return _streamed(data, [drawn for drawn, _ in types], counts)
    if counts and design.exposure.in_tokens:
        return _varied(design, data, [drawn for drawn, _ in types], counts)
    return Repetition(types, counts)


def _ranked(types: Sequence[Labelled], most_frequent: str, seed: int) -> Sequence[Labelled]:
    if most_frequent == "any":
        return types
    groups = [[each for each in types if each[1] == kind] for kind in ("rule", "exception")]
    if most_frequent == "alternate":
        return list(in_turn(map(iter, groups if seed % 2 else groups[::-1])))
    return list(chain(*(groups if most_frequent == "rule" else groups[::-1])))


def _by_weight(
    design: Design, data: DataSet, types: Sequence[Labelled]
) -> tuple[list[Labelled], list[float]]:
    """The types from the likeliest down, with their probabilities as shares of the first's."""
    words, rule = words_of(design, data.sizes, data.seed), design.rules[0]
    assert isinstance(rule, Phrased)
    chances = [rule.log_chance(drawn.sides[0], words) for drawn, _ in types]
    ranks = sorted(range(len(types)), key=lambda at: -round(chances[at], 9))
    return [types[at] for at in ranks], [exp(chances[at] - chances[ranks[0]]) for at in ranks]


def _streamed(data: DataSet, words: Sequence[Drawn], counts: Sequence[int]) -> Repetition:
    order = stream_order(counts, stream("stream", data))
    step = dict(data.sizes).get(PER_LINE, len(order))
    lines = [
        tuple(symbol for kind in order[at : at + step] for symbol in words[kind].sides[0])
        for at in range(0, len(order), step)
    ]
    tokens = Counter(lines)
    places = {line: place for place, line in enumerate(tokens)}
    types: list[Labelled] = [(Drawn((s,), Listed((s,), "train.stream")), "rule") for s in tokens]
    return Repetition(types, list(tokens.values()), [places[line] for line in lines])


def _varied(
    design: Design, data: DataSet, types: Sequence[Drawn], counts: Sequence[int]
) -> Repetition:
    """Each type's tokens, split between the rule and its exceptions as evenly as can be."""
    items: dict[Sides, Labelled] = {}
    tokens: Counter[Sides] = Counter()
    turn, variants = 0, list(_variants(design, data, types))
    shares = zip(types, variants, counts, apportion(data.exceptions, counts), strict=True)
    for drawn, own, count, exceptions in shares:
        items[drawn.sides], tokens[drawn.sides] = (drawn, "rule"), count - exceptions
        for place, share in enumerate(apportion(exceptions, [1] * len(own)), turn):
            variant = own[place % len(own)]
            items[variant.sides] = variant, "exception"
            tokens[variant.sides] += share
        turn += exceptions
    heard = [sides for sides in items if tokens[sides]]
    return Repetition(
        [items[s] for s in heard], [tokens[s] for s in heard], None, [*chain(*variants)]
    )


def _variants(design: Design, data: DataSet, types: Sequence[Drawn]) -> Iterator[list[Drawn]]:
    variants = Variants(design, words_of(design, data.sizes, data.seed))
    rng = stream("variants", data.sizes, data.seed)
    for sides, rule in types:
        if not (own := variants.of(sides, rng)):
            raise InputError(
                f"train.exception has nothing for {' '.join(sides[0])!r} ({rule.source}) that "
                "breaks the rule and is no test item."
            )
        yield [Drawn(*each) for each in own]
