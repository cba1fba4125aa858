"""The next points of some searches, from a table of their results so far."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wuglab.analysis.estimates import LEARNED, criterion, estimate, learning, values_of
from wuglab.analysis.falls import Points
from wuglab.analysis.next_rates import next_counts
from wuglab.design.search_ranges import RATES, SearchRange

_POINT = ["search", "series", "point"]


def next_points(rows: pd.DataFrame, ranges: Sequence[SearchRange]) -> list[list[int]]:
    """See `sweep.searches.Chooser`. Searches are steered by the measure that verdicts rest on."""
    series = rows.groupby(["search", "series"]).ngroup()
    values = values_of(rows, series).join(rows[[*_POINT, "seed", "initialisation", "accuracy"]])
    of_rates = values["search"].map(lambda number: ranges[number].axis == RATES)
    chosen = dict(_rates(values[of_rates], ranges)) | dict(_sizes(values[~of_rates], ranges))
    return [chosen[number] for number in range(len(ranges))]


def next_size(tried: Sequence[int], learned: Sequence[Sequence[bool]], limit: int) -> list[int]:
    """The geometric middle of the widest gap in which a series first learns, if one is open.

    >>> next_size([10, 1000], [[False, True]], limit=8), next_size([10, 1000], [[True, True]], 8)
    ([100], [])
    """
    firsts = {list(own).index(True) for own in learned if any(own)}
    gaps = [(tried[at - 1], tried[at]) for at in sorted(firsts) if at]
    gaps = [(low, high) for low, high in gaps if high - low > 1]
    if not gaps or len(tried) >= limit:
        return []
    low, high = max(gaps, key=lambda gap: gap[1] / gap[0])
    return [max(low + 1, math.isqrt(low * high))]


def _rates(values: pd.DataFrame, ranges: Sequence[SearchRange]) -> Iterator[tuple[int, list[int]]]:
    """A series is followed if it learns by either measure, since the paper's is accuracy."""
    data_sets = values.groupby([*_POINT, "seed"])[["value", "accuracy", "chance"]].mean()
    points = data_sets.groupby(_POINT)
    means = points.mean().assign(weight=points.size(), spread=points["value"].var(ddof=0))
    x = means.index.get_level_values("point").to_numpy(np.int64)
    y, weight, spread = (means[name].to_numpy(float) for name in ("value", "weight", "spread"))
    learned = (means[["value", "accuracy"]].max(axis=1) >= criterion(means["chance"])).to_numpy()
    found: dict[int, list[np.ndarray]] = {}
    for (number, _), at in means.groupby(["search", "series"]).indices.items():
        found.setdefault(int(number), []).append(at)
    for number, series in found.items():
        followed = [
            Points(x[at], y[at], weight[at], float(weight[at] @ spread[at]))
            for at in series
            if learned[at].any()
        ]
        own = ranges[number]
        yield number, next_counts(x[series[0]], followed, own.limit, own.tolerated)


def _sizes(values: pd.DataFrame, ranges: Sequence[SearchRange]) -> Iterator[tuple[int, list[int]]]:
    if values.empty:
        return
    means = estimate(values, [*_POINT, "chance"])
    verdicts = learning(means["value"], means["low"], means["high"], means["chance"])
    for number, own in means.assign(learned=verdicts == LEARNED).groupby("search"):
        tried = own["point"].unique().tolist()
        learned = own["learned"].to_numpy().reshape(-1, len(tried)).tolist()
        yield int(number), next_size(tried, learned, ranges[int(number)].limit)
