"""Sharing out a whole number."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction


def apportion(total: int, weights: Sequence[float | Fraction]) -> list[int]:
    """Whole numbers in proportion, by the largest remainders. Ties go to the earlier.

    >>> apportion(10, [1, 1, 1])
    [4, 3, 3]
    """
    exact = {weight: Fraction(weight) for weight in set(weights)}
    whole = sum(exact[weight] * times for weight, times in Counter(weights).items())
    parts = {weight: divmod(total * value, whole) for weight, value in exact.items()}
    counts = [parts[weight][0] for weight in weights]
    remainders = {weight: -float(left / whole) for weight, (_, left) in parts.items()}
    ranked = sorted(range(len(counts)), key=lambda index: remainders[weights[index]])
    for index in ranked[: total - sum(counts)]:
        counts[index] += 1
    return counts
