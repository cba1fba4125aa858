"""The choice between the members of a test pair, given their scores; and counting choices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

TIE_TOLERANCE = 1e-9
"""Scores this close, relative to their size, differ only by the order of their arithmetic."""


class Choices(NamedTuple):
    accuracy: float
    """The share of pairs won by the rule's member, a tie counting a half."""
    ties: int


def win(chosen: float, other: float) -> float:
    """1 if the first score is the higher, 0 if the second is, and a half for a tie."""
    return 0.5 if math.isclose(chosen, other, rel_tol=TIE_TOLERANCE) else float(chosen > other)


def forced_choice(rule: Sequence[float], foil: Sequence[float]) -> Choices:
    """Compare each pair's scores, of which the higher wins."""
    wins = [win(ours, theirs) for ours, theirs in zip(rule, foil, strict=True)]
    return Choices(sum(wins) / len(wins), wins.count(0.5))


def luce(chosen: float, other: float) -> float:
    """Luce's (1963) probability p / (p + q) of a choice, from the logs of p and q.

    >>> round(luce(math.log(0.03), math.log(0.01)), 2)
    0.75
    """
    if chosen == other:
        return 0.5
    odds = math.exp(-abs(chosen - other))
    return (1 if chosen > other else odds) / (1 + odds)


def log_choose(n: int, k: int) -> float:
    """The log of the number of ways to choose k of n things.

    >>> round(math.exp(log_choose(5, 2)))
    10
    """
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
