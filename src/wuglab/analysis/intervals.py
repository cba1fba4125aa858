"""95% intervals for a share and for a mean, in plain Python."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import Any

Z = NormalDist().inv_cdf(0.975)


def wilson(share: Any, count: Any, z: Any = Z) -> tuple[Any, Any]:
    """Wilson's score interval, (p + z²/2n ± z √(p(1 − p)/n + z²/4n²)) / (1 + z²/n).

    It takes numbers or arrays, and a count that need not be whole.

    >>> [round(end, 3) for end in wilson(0.9, 10)]
    [0.596, 0.982]
    """
    pull = z**2 / count
    margin = (pull * (share * (1 - share) + pull / 4)) ** 0.5
    return (share + pull / 2 - margin) / (1 + pull), (share + pull / 2 + margin) / (1 + pull)


def t_interval(values: Sequence[float], least: float) -> tuple[float, float, float]:
    """The mean and the ends of its t interval, within the range from `least` to 1.

    Values that are all the same show no spread. Their margin is the largest share of others that
    so many draws could have missed.

    >>> [round(each, 2) for each in t_interval([1, 1, 1], -1)]
    [1.0, 0.29, 1.0]
    """
    from scipy.special import stdtrit

    mean, count = fmean(values), len(values)
    if min(values) == max(values):
        margin = 1 - 0.025 ** (1 / count)
    else:
        error = math.dist(values, [mean] * count) / math.sqrt(count * (count - 1))
        margin = float(stdtrit(count - 1, 0.975)) * error
    return mean, max(mean - margin, least), min(mean + margin, 1.0)
