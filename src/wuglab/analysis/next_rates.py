"""The exceptions that a search tries next: first where learning falls, then whether in a step.

Stored searches are resumed by making these choices again, so a change here retrains users' models.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wuglab.analysis.arrays import Ints
from wuglab.analysis.falls import Points, Posterior, candidates, posterior
from wuglab.analysis.verdicts import LEAST_SHARE, NEGLIGIBLE

OPENING = 4
"""The rates that every series gets: both ends, and two between them."""
GRID_GAP = 1 / 30
"""The share of the range between two rates of the grid that a search stands in for."""
_NARROW = 1 / 50
"""A step is located once it lies in so small a share of the range."""
_WORTH_FINDING = 0.1
"""A search gives up on a series that is probably flat, once so large a fall is ruled out."""
_LIKELY_AT_THRESHOLD = 0.8
_LEAST_REACH = 5
"""So many exceptions from a step are close to it, however small the range."""


def next_counts(
    tried: Ints, learning: Sequence[Points], limit: int, tolerated: int | None
) -> list[int]:
    """The next round's numbers of exceptions, or none if the search is over.

    `tried` is ascending, and holds the ends of the range. `learning` has the points of those of the
    search's series that show any learning. `tolerated` is the last count within the threshold.
    """
    low, high, left = int(tried[0]), int(tried[-1]), limit - len(tried)
    if tolerated is not None and not low <= tolerated < high:
        tolerated = None
    untried = np.setdiff1d(candidates(low, high, tolerated), tried)
    if left < 1 or not len(untried):
        return []
    if len(tried) == 2:
        return _opening(untried, low, high, tolerated)[:left]
    beliefs = [posterior(points, tolerated) for points in learning if _drop(points) >= NEGLIGIBLE]
    if not (beliefs := [belief for belief in beliefs if not _is_flat(belief)]):
        return []
    if len(untried) <= left:
        return untried.tolist()  # type: ignore[no-any-return]
    if tolerated is not None and tolerated + 1 in untried:
        late = left <= limit // 3
        if any(_may_step_at(tolerated, belief, late) for belief in beliefs):
            return [tolerated + 1]
    gaps = [_located_step(belief) for belief in beliefs]
    if unsettled := [belief for belief, gap in zip(beliefs, gaps, strict=True) if not gap]:
        return [_most_informative(untried, unsettled)]
    return [_beside(gaps[left % len(gaps)], tried, untried)]


def _opening(untried: Ints, low: int, high: int, tolerated: int | None) -> list[int]:
    """The last tolerated count and the middle of its wider side; or else the thirds."""
    wanted = [low + (high - low) / 3, high - (high - low) / 3]
    if tolerated is not None and tolerated > low:
        wanted = [tolerated, (tolerated + max(low, high, key=lambda end: abs(end - tolerated))) / 2]
    return list(dict.fromkeys(int(untried[np.abs(untried - x).argmin()]) for x in wanted))


def _drop(points: Points) -> float:
    """The largest fall from one point to a later one."""
    return float((np.maximum.accumulate(points.y) - points.y).max())


def _is_flat(belief: Posterior) -> bool:
    return belief.flat > 0.5 and belief.falls_by(_WORTH_FINDING) < 0.05


def _may_step_at(tolerated: int, belief: Posterior, late: bool) -> bool:
    """Whether to try the first count past the threshold.

    Late in a search, any fall across the threshold is reason enough.
    """
    x, y = belief.points[:2]
    at = np.searchsorted(x, tolerated)
    if y[at] - y[at + 1] < max(NEGLIGIBLE, LEAST_SHARE * _drop(belief.points)):
        return False
    return late or belief.step_between(tolerated, tolerated + 1) > _LIKELY_AT_THRESHOLD


def _located_step(belief: Posterior) -> tuple[int, ...]:
    """Two close neighbours among the tried counts that probably have a step between them."""
    x = belief.points.x.tolist()
    for low, high in pairwise(x):
        if high - low <= max(1, _NARROW * (x[-1] - x[0])) and belief.step_between(low, high) > 0.5:
            return low, high
    return ()


def _beside(gap: Sequence[int], tried: Ints, untried: Ints) -> int:
    """The nearest count on the side of a step that has fewer results close to it.

    Halving a bracket always ends at what looks like a step. These results could contradict it.
    """
    distance = np.maximum(gap[0] - untried, untried - gap[1])
    reach = max(_LEAST_REACH, GRID_GAP * (tried[-1] - tried[0]))
    close = np.maximum(gap[0] - tried, tried - gap[1]) <= reach
    before = (close & (tried <= gap[0])).sum() <= (close & (tried >= gap[1])).sum()
    other_side = (untried < gap[0]) != before
    return int(untried[np.lexsort((distance, other_side, distance < 0))[0]])


def _most_informative(untried: Ints, beliefs: Sequence[Posterior]) -> int:
    """On a gentle slope the counts keep apart, which costs little and shows more of its shape."""
    tried = beliefs[0].points.x
    total = sum(belief.information() for belief in beliefs)
    gains = np.asarray(total)[np.searchsorted(beliefs[0].curves.x, untried)]
    scale = min(belief.quantiles(belief.curves.scale, 0.25)[0] for belief in beliefs)
    room = np.abs(untried[:, None] - tried).min(1)
    apart = room >= min(scale / 2, GRID_GAP * (tried[-1] - tried[0]), room.max())
    # Rounding keeps the choice the same on processors whose last digits differ.
    return int(untried[apart][np.round(gains / (gains.max() or 1), 6)[apart].argmax()])
