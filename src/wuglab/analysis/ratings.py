"""How well a learner's scores follow people's ratings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import correlation
from typing import Any

from wuglab.analysis.intervals import Z

Record = dict[str, Any]


def rated(predictions: Sequence[Record]) -> list[tuple[str, list[float], list[float]]]:
    """The scores and ratings of rows with both a form and a rating: `all`, then each class."""
    rows = [row for row in predictions if row["given"] and not math.isnan(row["rating"])]
    classes = defaultdict(list)
    for row in rows:
        if "class" in row:
            classes[row["class"]].append(row)
    return [
        (name, [row["score"] for row in group], [row["rating"] for row in group])
        for name, group in [("all", rows), *classes.items()]
    ]


def correlate(predictions: Sequence[Record]) -> list[Record]:
    """`pearson` for each set of `rated`."""
    return [{"class": name, **pearson(x, y)} for name, x, y in rated(predictions)]


def pearson(x: Sequence[float], y: Sequence[float]) -> dict[str, float]:
    """r, its 95% interval by Fisher's z, and the two-sided p of the t test on n − 2 degrees.

    All are NaN for fewer than four pairs, or if either variable is constant.
    """
    # Importing scipy.stats for this would take longer than fitting the rules.
    from scipy.special import betainc

    n = len(x)
    r = low = high = p = math.nan
    if n >= 4 and len(set(x)) > 1 and len(set(y)) > 1:
        r = max(-1.0, min(1.0, correlation(x, y)))
        margin = math.tanh(Z / math.sqrt(n - 3))
        low, high = (r - margin) / (1 - r * margin), (r + margin) / (1 + r * margin)
        p = float(betainc(n / 2 - 1, 0.5, 1 - r * r))
    return {"n": n, "r": r, "ci_low": low, "ci_high": high, "p": p}
