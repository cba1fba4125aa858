"""The chance that a list whose changes are shuffled among its stems has as good a rule.

In a shuffled list, the followers of a change within a context are a hypergeometric draw. A rule is
as good as another if it is productive and its tail (Fisher's exact test) is as small. The sum of
that event's chance over every context and change that was searched bounds the chance of any such
rule (Boole's inequality). So no shuffle need be drawn, and nothing depends on a seed.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from wuglab.core.measures import log_choose
from wuglab.core.threshold import Formula, threshold

MAX_P = 0.05
"""A rule with a larger p is set apart."""
SMALLEST_P = 1e-6
_ROUNDING = 1 + 1e-8


@lru_cache(maxsize=1 << 16)
def fewest_followers(types: int, formula: Formula) -> int:
    """The followers that make a rule over so many types productive.

    >>> fewest_followers(9, "log")
    5
    """
    return types - min(int(threshold(types, formula)), types // 2, types - 2)


def tail(words: int, takers: int, types: int, followers: int) -> float:
    """The chance that a context of so many `types` holds so many of a change's `takers`, or more.

    >>> round(1 / tail(words=9, takers=3, types=3, followers=3))
    84
    """
    return sum(_chances(words, takers, types, followers))


@lru_cache(maxsize=1 << 14)
def _chances(words: int, takers: int, types: int, fewest: int) -> tuple[float, ...]:
    """Of each possible number of followers, from the most down to the `fewest`."""
    others, draws = words - takers, log_choose(words, types)
    return tuple(
        math.exp(log_choose(takers, k) + log_choose(others, types - k) - draws)
        for k in range(min(types, takers), max(fewest, types - others) - 1, -1)
    )


class Shuffles:
    """Every shuffle of some words, given the sizes of their contexts and each change's takers."""

    def __init__(
        self, words: int, sizes: Sequence[int], takers: Sequence[int], formula: Formula
    ) -> None:
        self._words, self._sizes, self._takers, self._formula = words, sizes, takers, formula
        self.tests = len(sizes) * len(takers)

    def rules_as_good(self, observed: float) -> float:
        """The mean number of productive rules whose tail is at most the `observed` one."""
        tails, totals = self._curve
        return totals[bisect_right(tails, observed * _ROUNDING)]

    @cached_property
    def _curve(self) -> tuple[list[float], list[float]]:
        steps: list[tuple[float, float]] = []
        takers = sorted(Counter(self._takers).items(), reverse=True)
        for types, contexts in Counter(self._sizes).items():
            fewest = fewest_followers(types, self._formula)
            for count, changes in takers:
                if count < fewest:
                    break
                chances = _chances(self._words, count, types, fewest)
                weighted = (contexts * changes * chance for chance in chances)
                steps += zip(accumulate(chances), weighted, strict=True)
        steps.sort()
        return [tail for tail, _ in steps], [0.0, *accumulate(rules for _, rules in steps)]


def p_value(observed: float, searched: Iterable[Shuffles], shares: int = 1) -> float:
    """The p of a rule with an `observed` tail, times the searches that share `MAX_P`."""
    searched = [shuffles for shuffles in searched if shuffles.tests]
    if shares * observed * sum(shuffles.tests for shuffles in searched) <= SMALLEST_P:
        return SMALLEST_P
    expected = shares * sum(shuffles.rules_as_good(observed) for shuffles in searched)
    return min(max(expected, SMALLEST_P), 1.0)
