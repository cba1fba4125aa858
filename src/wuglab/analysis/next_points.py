"""The next points of some searches, from a table of their results so far."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wuglab.analysis.estimates import criterion, values_of
from wuglab.analysis.falls import Points
from wuglab.analysis.next_rates import next_counts
from wuglab.core.schema import RATES
from wuglab.design.search_ranges import SearchRange

_POINT = ["search", "series", "point"]


def next_points(rows: pd.DataFrame, ranges: Sequence[SearchRange]) -> list[list[int]]:
    """See `sweep.searches.Chooser`. Searches are steered by the measure that verdicts rest on.

    A series of rates is followed if it learns by either measure, since the paper's is accuracy.
    """
    values = values_of(rows, rows.groupby(["search", "series"]).ngroup())
    values = values.join(rows[[*_POINT, "seed", "accuracy"]])
    data_sets = values.groupby([*_POINT, "seed"])[["value", "accuracy", "chance"]].mean()
    points = data_sets.groupby(_POINT)
    means = points.mean().assign(weight=points.size(), spread=points["value"].var(ddof=0))
    x = means.index.get_level_values("point").to_numpy(np.int64)
    y, weight, spread = (means[name].to_numpy(float) for name in ("value", "weight", "spread"))
    learns = (means[["value", "accuracy"]].max(axis=1) >= criterion(means["chance"])).to_numpy()
    numbers = means.index.get_level_values("search")
    series = defaultdict(list)
    for at in means.groupby(["search", "series"]).indices.values():
        series[numbers[at[0]]].append(np.asarray(at))

    chosen = []
    for number, own in enumerate(ranges):
        tried = x[series[number][0]]
        if own.axis == RATES:
            followed = (at for at in series[number] if learns[at].any())
            each = [Points(tried, y[at], weight[at], weight[at] @ spread[at]) for at in followed]
            chosen.append(next_counts(tried, each, own.limit, own.tolerated))
        else:
            learned = [(y[at].round(10) >= criterion()).tolist() for at in series[number]]
            chosen.append(next_size(tried.tolist(), learned, own.limit))
    return chosen


def next_size(tried: Sequence[int], learned: Sequence[Sequence[bool]], limit: int) -> list[int]:
    """The geometric middle of the widest gap in which a series first learns, if one is open.

    A series that learns at neither end gets one size between them.

    >>> next_size([10, 1000], [[False, True]], limit=8), next_size([10, 1000], [[True, True]], 8)
    ([100], [])
    """
    firsts = {own.index(True) if any(own) else int(len(tried) == 2) for own in learned}
    gaps = [(tried[at - 1], tried[at]) for at in sorted(firsts) if at]
    gaps = [(low, high) for low, high in gaps if high - low > 1]
    if not gaps or len(tried) >= limit:
        return []
    low, high = max(gaps, key=lambda gap: gap[1] / gap[0])
    return [max(low + 1, math.isqrt(low * high))]
