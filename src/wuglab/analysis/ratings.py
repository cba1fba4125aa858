"""How well a learner's scores follow people's ratings."""

import math
from typing import Any

import pandas as pd

ALL = "all"
_FEWEST = 3


def rated(predictions: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The rows that have both a form and a rating: all of them, then those of each class."""
    rows = predictions.dropna(subset=["given", "rating"])
    classes = rows.groupby("class", sort=False) if "class" in rows else []
    return [(ALL, rows), *((str(name), group) for name, group in classes)]


def correlate(predictions: pd.DataFrame) -> list[dict[str, Any]]:
    """Pearson's r with its 95% interval (Fisher's z) and two-sided p, for each set of `rated`.

    All are NaN for fewer than three rows, or if the scores or the ratings do not vary.
    """
    from scipy.stats import pearsonr

    records = []
    for name, rows in rated(predictions):
        values = [math.nan] * 4
        if len(rows) >= _FEWEST and rows["score"].nunique() > 1 and rows["rating"].nunique() > 1:
            test = pearsonr(rows["score"].astype(float), rows["rating"])
            values = [*map(float, (test.statistic, *test.confidence_interval(), test.pvalue))]
        names = ("r", "ci_low", "ci_high", "p")
        records.append({"class": name, "n": len(rows), **dict(zip(names, values, strict=True))})
    return records
