"""How many tokens each type has, how many of those are exceptions, and their order in a stream."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from wuglab.core.apportion import apportion
from wuglab.core.errors import InputError
from wuglab.design.model import STREAM_ITEMS, TOKENS, Design, Sizes
from wuglab.design.schema import MAX_TOKENS


def token_counts(
    design: Design, types: int, sizes: Sizes, weights: Sequence[float] | None = None
) -> list[int] | None:
    """Tokens of each type, by rank; None if the design does not give them by rank.

    `weights` has the types' probabilities, the highest first, if their tokens go by the grammar.
    """
    shown, axes = design.presentation, dict(sizes)
    if shown.zipf:
        weights = [(types / rank) ** shown.zipf for rank in range(1, types + 1)]
    elif isinstance(shown.frequencies, int):
        weights = [shown.frequencies] * types
    elif isinstance(shown.frequencies, list):
        weights = sorted(shown.frequencies, reverse=True)
    if weights and len(weights) != types:
        raise InputError(
            f"train.frequencies has {len(weights):,} numbers, but needs one for each of the "
            f"{types:,} types."
        )
    if total := axes.get(TOKENS) or axes.get(STREAM_ITEMS):
        key = "train.tokens" if TOKENS in axes else "train.stream.items"
        return _at_least_one(total, weights or [1] * types, key)
    counts = [round(weight) for weight in weights or ()]
    if sum(counts) > MAX_TOKENS:
        raise InputError(
            f"The frequencies of {types:,} types add up to {sum(counts):,} tokens; "
            f"the limit is {MAX_TOKENS:,}."
        )
    return counts or None


def total_tokens(design: Design, types: int, sizes: Sizes) -> int:
    by_length = design.exposure.tokens_by_length
    return sum(by_length.values() if by_length else token_counts(design, types, sizes) or [types])


def counts_by_length(tokens: Mapping[int, int], lengths: Sequence[int]) -> list[int]:
    """The types of one length share its tokens evenly."""
    types = Counter(lengths)
    if types.keys() != tokens.keys():
        raise InputError(
            f"train.tokens is for the lengths {sorted(tokens)}, but the types have the lengths "
            f"{sorted(types)}. With even_lengths = true, a grammar's types have all its lengths."
        )
    shares = {
        length: iter(_at_least_one(tokens[length], [1] * count, f"train.tokens.{length}"))
        for length, count in types.items()
    }
    return [next(shares[length]) for length in lengths]


def _at_least_one(total: int, weights: Sequence[float], key: str) -> list[int]:
    """In proportion to falling weights, except that the rarest types keep one token each."""
    if total < len(weights):
        raise InputError(f"{key} is {total:,}, too few to give each of {len(weights):,} types one.")
    kept, left = len(weights), sum(weights)
    while kept > 1 and weights[kept - 1] * (total - len(weights) + kept) < left:
        kept, left = kept - 1, left - weights[kept - 1]
    rare = len(weights) - kept
    return apportion(total - rare, weights[:kept]) + [1] * rare


def stream_order(counts: Sequence[int], rng: Random) -> list[int]:
    """Each type as often as its count, and never twice running.

    The next token is drawn from those that are left, unless one type has more than half of them
    and must come now.
    """
    bag = [kind for kind, count in enumerate(counts) for _ in range(count)]
    if 2 * max(counts) > len(bag) + 1:
        raise InputError(
            f"train.stream: one type has {max(counts):,} of the {len(bag):,} tokens, so it would "
            "have to follow itself. Add types, or make the frequencies more even."
        )
    left, most, order = list(counts), max(counts), [-1]
    having = Counter(counts)
    while bag:
        forced = 2 * most > len(bag)
        place = rng.randrange(len(bag))
        if (kind := bag[place]) == order[-1] or (forced and left[kind] < most):
            continue
        bag[place] = bag[-1]
        bag.pop()
        order.append(kind)
        having[left[kind]] -= 1
        left[kind] -= 1
        having[left[kind]] += 1
        most -= not having[most]
    return order[1:]
