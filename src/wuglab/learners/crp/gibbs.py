"""A Gibbs pass: each item in turn is drawn from its posterior over clusters, given the rest."""

import math
from typing import Any

import numpy as np

from wuglab.learners.crp.model import inlined, kernel, log_marginal, merged, unsigned
from wuglab.learners.crp.state import (
    EMPTY,
    State,
    joint_score,
    move,
    rescore,
    subtract,
    unused,
)

_NEGLIGIBLE = -40.0
"""Log odds that vanish when added to 1 in double precision."""
_STRANGERS = 8


@merged
def gibbs_pass(
    model: Any, state: State, log_alpha: float, rng: np.random.Generator, greedy: bool
) -> None:
    """Redraw every item's cluster. If greedy, choose the best, also for items that have none."""
    rows, options, odds, rest = state.rows, state.work[0], state.odds, state.scratch
    for item in range(1, state.items + 1):
        own = rows[item].cluster
        alone = own == EMPTY or rows[item].next == item
        others = state.used[0] - (alone and own != EMPTY)
        # Option 0 is to stay, and option 1 a new cluster.
        count, may_stay = 2, True
        if others <= state.gibbs_limit:
            for place in range(state.used[0]):
                options[count] = state.clusters[place]
                count += options[count] != own
        else:
            count, may_stay = _shortlist(state, item, rng)
        if not (may_stay or alone or greedy):
            continue

        odds[0] = -np.inf
        odds[1] = log_alpha + rows[item].score
        if not alone:
            subtract(state, rest, own, item, rows[item].next)
            odds[0] = rows[own].score - joint_score(model, state, rest, EMPTY)
        best = 0 if odds[0] >= odds[1] else 1
        # The hottest loop: `joint_score`, with what concerns the item read only once.
        highest, source, weight = odds[best], rows[item].source, rows[item].size
        for option in range(2, count):
            cluster = options[unsigned(option)]
            size = weight + rows[unsigned(cluster)].size
            joined = log_marginal(model, state.table, item, cluster, size, source)
            gain = state.log_gamma[unsigned(size)] + joined - rows[unsigned(cluster)].score
            odds[unsigned(option)] = gain
            if gain > highest:
                best, highest = option, gain

        chosen = best if greedy else _draw(state, count, highest, rng)
        if chosen == 0 or (chosen == 1 and alone and own != EMPTY):
            continue
        target = unused(state) if chosen == 1 else options[chosen]
        move(state, item, target)
        rescore(model, state, target)
        rescore(model, state, own)


@inlined
def _draw(state: State, count: int, highest: float, rng: np.random.Generator) -> int:
    odds, total = state.odds, 0.0
    for option in range(count):
        if odds[option] - highest > _NEGLIGIBLE:
            total += math.exp(odds[option] - highest)
        odds[option] = total
    point, chosen = rng.random() * total, 0
    for option in range(count - 1):
        chosen += odds[option] <= point
    return chosen


@kernel
def _shortlist(state: State, item: int, rng: np.random.Generator) -> tuple[int, bool]:
    """List the clusters of an item's neighbours and of a few items drawn at random.

    The list does not depend on where the item is. So a draw among its clusters keeps the
    posterior, provided that an item whose own cluster is not listed stays there.
    """
    options, width = state.work[0], state.neighbours.shape[1]
    count, may_stay = 2, False
    for k in range(width + _STRANGERS):
        other = state.neighbours[item, k] if k < width else 1 + int(rng.random() * state.items)
        cluster = state.rows[other].cluster
        if cluster == state.rows[item].cluster:
            may_stay |= other != item
        elif cluster != EMPTY:
            new = True
            for option in range(2, count):
                new &= options[option] != cluster
            options[count] = cluster
            count += new
    return count, may_stay
