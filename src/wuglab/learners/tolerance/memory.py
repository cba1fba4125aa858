"""The Tolerance Principle for a learner who retains only some of the types that were heard."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from wuglab.core.records import Word
from wuglab.core.seeds import stream
from wuglab.core.threshold import Formula, is_productive

Memory = Annotated[float, Field(gt=0, le=1)]
NO_RULE, BY_ANALOGY = "no productive rule", "by analogy with"
_NEGLIGIBLE = 1e-15


def is_fallback(rule: str) -> bool:
    """Whether an answer with this label is a guess, made where no productive rule applies."""
    return rule == NO_RULE or BY_ANALOGY in rule


def retained(tokens: float, memory: float) -> float:
    """The chance 1 - (1 - memory) ^ tokens of retaining at least one token of a type.

    >>> retained(2, memory=0.5)
    0.75
    """
    return float(1 - (1 - memory) ** tokens)


def vocabularies(
    words: Sequence[Word], memory: float, count: int = 200
) -> Counter[tuple[Word, ...]]:
    """So many draws of the retained words, as a Latin hypercube that depends on no seed."""
    random, kept = stream("memory"), [list[Word]() for _ in range(count)]
    for word in words:
        times = int(retained(word.frequency, memory) * count + random.random())
        for vocabulary in random.sample(kept, min(times, count)):
            vocabulary.append(word)
    return Counter(map(tuple, kept))


def chance_productive(
    rule: Iterable[int], exceptions: Iterable[int], memory: float, formula: Formula = "log"
) -> float:
    """The exact chance that the retained types pass the threshold, given each type's tokens.

    >>> round(chance_productive([1, 1], [], memory=0.5), 2)
    0.25
    """
    followers, breakers = _retained_counts(rule, memory), _retained_counts(exceptions, memory)
    total = tolerated = 0.0
    # More followers never tolerate fewer exceptions, so each count is visited once.
    breakers.reverse()
    for r, chance in followers:
        while r and breakers and is_productive(r + breakers[-1][0], breakers[-1][0], formula):
            tolerated += breakers.pop()[1]
        total += chance * tolerated
    return min(total, 1.0)


def _retained_counts(tokens: Iterable[int], memory: float) -> list[tuple[int, float]]:
    """Each likely number of retained types, rising, with its chance: a sum of binomials."""
    import numpy as np
    from scipy.special import gammaln, xlog1py, xlogy

    least, chances = 0, np.ones(1)
    for p, n in Counter(retained(count, memory) for count in tokens).items():
        k = np.arange(n + 1)
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        binomial = np.exp(ways + xlogy(k, p) + xlog1py(n - k, -p))
        likely = np.flatnonzero(binomial > _NEGLIGIBLE)
        least, chances = least + int(likely[0]), np.convolve(chances, binomial[likely])
    return list(enumerate(chances.tolist(), least))
