"""Greedy steps, which find a good partition for a chain to start from."""

from typing import Any

import numpy as np

from wuglab.learners.crp.model import Array, kernel, merged
from wuglab.learners.crp.state import (
    EMPTY,
    State,
    absorb,
    combine,
    joint_score,
    list_members,
    move,
    rescore,
    subtract,
    unused,
)

_GAIN = 1e-7
"""A gain in log probability that cannot be rounding error."""
_TRY, _SOME, _EVERY = np.arange(3)


@kernel
def agglomerate(model: Any, state: State, log_alpha: float, clusters: Array) -> None:
    """Merge the best pair of at most `MERGE_LIMIT` clusters down to one, and keep the best level.

    The order of merges does not depend on α, so the path goes on through levels that lose.
    """
    rows, gains, copies, n = state.rows, state.odds, state.scratch, len(clusters)
    keepers, losers = state.work[0], state.work[1]
    for a in range(n):
        combine(state, copies + a, clusters[a], EMPTY)
        rows[copies + a].score = rows[clusters[a]].score
        for b in range(a):
            gains[a * n + b] = _merge_gain(model, state, copies + a, copies + b)

    total, best_total, best_steps = 0.0, _GAIN, 0
    for step in range(n - 1):
        gain, keeper, loser = -np.inf, 0, 0
        for a in range(n):
            for b in range(a if rows[copies + a].size else 0):
                if gains[a * n + b] > gain:
                    gain, keeper, loser = gains[a * n + b], b, a
        if gain == -np.inf:
            break
        keepers[step], losers[step] = clusters[keeper], clusters[loser]
        total += gain - log_alpha
        if total > best_total:
            best_total, best_steps = total, step + 1
        combine(state, copies + keeper, copies + keeper, copies + loser)
        rescore(model, state, copies + keeper)
        rows[copies + loser].size = 0
        for other in range(n):
            gains[max(loser, other) * n + min(loser, other)] = -np.inf
            if other != keeper and rows[copies + other].size:
                gain = _merge_gain(model, state, copies + keeper, copies + other)
                gains[max(keeper, other) * n + min(keeper, other)] = gain

    for step in range(best_steps):
        absorb(state, keepers[step], losers[step])
        rescore(model, state, keepers[step])


@kernel
def _merge_gain(model: Any, state: State, first: int, second: int) -> float:
    apart: float = state.rows[first].score + state.rows[second].score
    return joint_score(model, state, first, second) - apart


@kernel
def divide(model: Any, state: State, log_alpha: float) -> None:
    """Split each cluster by the feature that gains most, if any does."""
    columns = len(state.features)
    for value in range(state.items):
        state.work[1, value] = EMPTY
    for place in range(state.used[0]):
        cluster = state.clusters[place]
        count = list_members(state, cluster, EMPTY)
        best, best_column, best_action = _GAIN, 0, _TRY
        # Each column is tried, and one more turn carries out the best.
        for turn in range(columns + 1 if count > 1 else 0):
            if turn == columns and best_action == _TRY:
                break
            column, action = (turn, _TRY) if turn < columns else (best_column, best_action)
            some, every = _peel(model, state, log_alpha, cluster, count, column, action)
            if every > some and every > best:
                best, best_column, best_action = every, column, _EVERY
            elif some > best:
                best, best_column, best_action = some, column, _SOME


@merged
def _peel(
    model: Any, state: State, log_alpha: float, cluster: int, count: int, column: int, action: Any
) -> tuple[float, float]:
    """Group a cluster's members by a feature, and give some or all groups their own clusters.

    Returns the gain from taking out the groups that gain alone, and from taking out all, which
    may gain only together. The members are in `work[0]`; `work[1]` is empty before and after.
    """
    rows, feature = state.rows, state.features[column]
    members, heads, links = state.work[0], state.work[1], state.work[2]
    rest, group, trial = state.scratch, state.scratch + 1, state.scratch + 2
    for k in range(count):
        item = members[k]
        links[item], heads[feature[item]] = heads[feature[item]], item
    combine(state, rest, cluster, EMPTY)
    rows[rest].score = rows[cluster].score
    some, every, kept, ahead = 0.0, -rows[cluster].score - log_alpha, EMPTY, 0
    for k in range(count):
        value = feature[members[k]]
        head, heads[value] = heads[value], EMPTY
        if head == EMPTY:
            continue
        if links[head] == EMPTY and action != _EVERY:
            # A Gibbs pass sees to single items.
            every += rows[head].score + log_alpha
            kept = head
            continue
        combine(state, group, head, EMPTY)
        item = links[head]
        while item != EMPTY:
            combine(state, group, group, item)
            item = links[item]
        every += rescore(model, state, group) + log_alpha

        # Scoring the rest takes one of its members: from a group that stayed, or is yet to come.
        while kept == EMPTY and ahead < count and heads[feature[members[ahead]]] == EMPTY:
            ahead += 1
        if kept == EMPTY and ahead == count:
            break
        subtract(state, trial, rest, group, members[ahead] if kept == EMPTY else kept)
        gain = rows[group].score + log_alpha + rescore(model, state, trial) - rows[rest].score
        if gain < _GAIN and action != _EVERY:
            kept = head
            continue
        some += gain
        combine(state, rest, trial, EMPTY)
        rows[rest].score = rows[trial].score
        if action != _TRY:
            target = unused(state)
            while head != EMPTY:
                move(state, head, target)
                head = links[head]
            rescore(model, state, target)
    rescore(model, state, cluster)
    return some, every
