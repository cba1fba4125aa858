"""Step or slope, for a series whose rates a search chose.

The grid's rule takes its least scale from the spacing of the points, and its test supposes that
they were fixed beforehand. This rule rests on the posterior of `falls`, which supposes neither. A
step must also be seen: between two close rates, with no result near it at the wrong level.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from wuglab.analysis.falls import MIDPOINT_GAP, Points, Posterior, posterior
from wuglab.analysis.next_rates import GRID_GAP, OPENING
from wuglab.analysis.series import Series
from wuglab.analysis.verdicts import LEAST_RATES, LEAST_SHARE, NEGLIGIBLE
from wuglab.core.errors import count

SURE = 0.9
"""The posterior probability that a verdict needs."""
_AT_THRESHOLD = 1 / 100
"""A step within this share of the range from the threshold is at it."""
_STEEP = 1 / 40
"""A logistic curve whose scale is a smaller share of the range is as abrupt as a step."""
_LEAST_SCALE = 0.9
"""In exceptions. No design can tell a much steeper curve from a step."""
_LEAD = 20
"""The ratio of the likelihoods of a step at the threshold and of the best smooth curve."""
_LEAST_CLOSE = 2
_LARGE_RISE = 0.2


class Fall(NamedTuple):
    """Its place is a number of exceptions. In `reason`, `{}` stands for the measure."""

    shape: str
    reason: str
    size: float = np.nan
    halfway: float = np.nan
    low: float = np.nan
    high: float = np.nan
    step_probability: float = np.nan


class _Step(NamedTuple):
    """Two neighbouring counts, and the means of the results close to them on each side."""

    low: int
    high: int
    before: float
    after: float
    close: float
    """How many such results the side with fewer has."""


def points_of(series: Series, chosen: Any) -> Iterator[tuple[int, Points]]:
    """The number and the points of each series that a mask chooses."""
    means = series.means()
    for number, own in means[chosen[means["series"]]].groupby("series"):
        x, y, weight = (own[name].to_numpy() for name in ("exceptions", "value", "points"))
        scatter = float((own["variance"] * (weight - 1)).sum())
        yield cast(int, number), Points(x.astype(np.int64), y, weight.astype(float), scatter)


def judge_fall(points: Points, tolerated: int | None) -> Fall:
    """`tolerated` is the last count within the threshold, or None if there is no threshold."""
    x = points.x
    if len(x) < OPENING:
        reason = f"The search has results at only {count(len(x), 'rate')}, and needs {OPENING}."
        return Fall("too few rates", reason)
    inside = tolerated if tolerated is not None and x[0] <= tolerated < x[-1] else None
    belief = posterior(points, inside)
    size = float((belief.joint * belief.size).sum())
    if belief.flat > 1 - SURE or size < NEGLIGIBLE:
        reason = _recovery(points) or "{} does not clearly fall as exceptions increase."
        return Fall("no fall", reason)
    return Fall(
        *_shape(belief, size, tolerated),
        size,
        *_halfway(belief),
        belief.step_between(x[0], x[-1]),
    )


def _shape(belief: Posterior, size: float, tolerated: int | None) -> tuple[str, str]:
    x, curves, weights = belief.points.x, belief.curves, belief.weights
    span, anywhere = x[-1] - x[0], belief.step_between(x[0], x[-1])
    step = _seen_step(belief)
    advice = f"Add seeds{', or let the search try more rates' if len(x) <= span else ''}."
    doubt = f"{{}} falls by {size:.2f}, but these points cannot tell a step from a slope."
    if step and step.before - step.after >= max(NEGLIGIBLE, LEAST_SHARE * size):
        drops = (
            f"{{}} drops from {step.before:.2f} to {step.after:.2f} "
            f"between {step.low:,} and {step.high:,} exceptions"
        )
        limit = "" if tolerated is None else f"; the threshold allows {tolerated:,}"
        if tolerated is not None and _is_at(step, tolerated, span):
            if not step.low <= tolerated < step.high:
                limit += f", and a step within about {_AT_THRESHOLD * span:,.0f} counts as at it"
            if _is_sure(belief, step):
                if step.close >= _LEAST_CLOSE:
                    return "step", f"{drops}{limit}. No smooth curve fits as well."
                doubt = f"{drops}{limit}. One side of that drop rests on a single result."
        elif anywhere > 0.5 and weights[curves.scale < _STEEP * span].sum() >= SURE:
            return "step elsewhere", f"{drops}{limit}."
    large_step = weights[curves.step_share >= 0.5].sum()
    if len(x) >= 2 * LEAST_RATES and anywhere < 0.5 and large_step <= 1 - SURE:
        return "slope", f"{{}} falls by {size:.2f}, and a smooth curve fits better than a step."
    return "unclear", _recovery(belief.points) or f"{doubt} {advice}"


def _recovery(points: Points) -> str:
    """The reason for a series that falls once, and whose last two results are far up again.

    No curve of the posterior is like that, so the size of its fall would describe nothing.
    """
    x, y = points.x, points.y
    lowest = int(y.argmin())
    top, bottom, end = y[: lowest + 1].max(), y[lowest], y[-2:].min()
    below = y < (min(top, end) + bottom) / 2
    # Results that only scatter are low one at a time.
    one_dip = below.sum() > 1 and np.count_nonzero(np.diff(below)) <= 2
    if min(top, end) - bottom < _LARGE_RISE or not one_dip:
        return ""
    return (
        f"{{}} falls from {top:.2f} to {bottom:.2f} at {count(int(x[lowest]), 'exception')}, and "
        f"rises again to {y[-1]:.2f}. A search supposes one fall, so end its range before the rise."
    )


def _is_sure(belief: Posterior, step: _Step) -> bool:
    """The prior favours the threshold, so a step there must also beat the best smooth curve."""
    curves = belief.curves
    evidence = belief.weights / curves.prior
    inside = (step.low <= curves.step_after) & (curves.step_after < step.high)
    smooth = curves.scale >= max(_LEAST_SCALE, _STEEP * (curves.x[-1] - curves.x[0]))
    leads = evidence[inside].max() >= _LEAD * evidence[smooth].max()
    return bool(leads) and belief.step_between(step.low, step.high) >= SURE


def _is_at(step: _Step, tolerated: int, span: int) -> bool:
    away = abs((step.low + step.high) / 2 - (tolerated + 0.5))
    return step.low <= tolerated < step.high or away <= _AT_THRESHOLD * span


def _seen_step(belief: Posterior) -> _Step | None:
    """The likeliest gap for a step, if it is narrow and the results on both sides bear it out."""
    x, y, weight, _ = belief.points
    low, high = max(pairwise(x.tolist()), key=lambda gap: belief.step_between(*gap))
    reach = max(1, GRID_GAP * (x[-1] - x[0]))
    sides = (low - 2 * reach <= x) & (x <= low), (high <= x) & (x <= high + 2 * reach)
    before, after = (float(np.average(y[side], weights=weight[side])) for side in sides)
    # Models that each learn all or nothing, by chance, leave results at the wrong level.
    margin = (before - after) / 4
    strays = (y[sides[0]] < after + margin).any() or (y[sides[1]] > before - margin).any()
    if strays or high - low > reach:
        return None
    # At an end of the range there is no other count to try.
    close = (weight[side].sum() + side[end] for side, end in zip(sides, (0, -1), strict=True))
    return _Step(low, high, before, after, min(close))


def _halfway(belief: Posterior) -> tuple[float, float, float]:
    """Its mean within its 95% interval, and that interval, widened by the curves' own spacing."""
    x, halfway = belief.curves.x, belief.curves.halfway
    past = np.searchsorted(x, halfway).clip(1, len(x) - 1)
    smooth, margin = belief.curves.scale > 0, MIDPOINT_GAP / 2 * (x[-1] - x[0])
    (low,) = belief.quantiles(np.where(smooth, halfway - margin, x[past - 1]), 0.025)
    (high,) = belief.quantiles(np.where(smooth, halfway + margin, x[past]), 0.975)
    within = belief.weights * ((low <= halfway) & (halfway <= high))
    return float(np.average(halfway, weights=within)), max(low, x[0]), min(high, x[-1])
