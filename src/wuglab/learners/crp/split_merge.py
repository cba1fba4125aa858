"""Metropolis–Hastings moves that split or merge whole clusters.

Gibbs passes move one item at a time, and so cannot cross from one good set of rules to another.
"""

import math
from typing import Any

import numpy as np

from wuglab.learners.crp.model import inlined, merged
from wuglab.learners.crp.state import (
    EMPTY,
    State,
    absorb,
    combine,
    joint_score,
    list_members,
    move,
    rescore,
    unused,
)


@merged
def split_or_merge(
    model: Any, state: State, log_alpha: float, rng: np.random.Generator, by_feature: bool
) -> None:
    """Draw two items. Propose to split their cluster if they share one, or else to merge theirs.

    A split deals the other members out to the two, either one by one in proportion to their
    fit (Dahl 2003), or by whether they agree with the first in a feature drawn at random.
    """
    rows, members, sides = state.rows, state.work[0], state.work[1]
    first, second = 1 + _below(rng, state.items), 1 + _below(rng, state.items)
    feature = state.features[_below(rng, len(state.features))]
    if first == second or (by_feature and feature[first] == feature[second]):
        return
    one, other = rows[first].cluster, rows[second].cluster
    splitting = one == other
    together = rows[one].score if splitting else joint_score(model, state, one, other)
    margin = math.log(1.0 - rng.random())
    # The chance of proposing the way back is at most 1, so most merges can be refused at once.
    if not splitting and together - rows[one].score - rows[other].score - log_alpha < margin:
        return

    count = list_members(state, one, EMPTY)
    if not splitting:
        count = list_members(state, other, count)
    left, right = state.scratch, state.scratch + 1
    combine(state, left, first, EMPTY)
    combine(state, right, second, EMPTY)
    rows[left].score, rows[right].score = rows[first].score, rows[second].score
    log_proposal = 0.0
    for k in range(count):
        swap = k + _below(rng, count - k)
        members[k], members[swap] = members[swap], members[k]
        item = members[k]
        sides[k] = left if item == first else right
        if item in (first, second):
            continue
        goes_left = rows[item].cluster == one
        if by_feature:
            agrees = feature[item] == feature[first]
            if not splitting and agrees != goes_left:
                return
            sides[k] = left if agrees else right
        else:
            with_left = joint_score(model, state, item, left)
            with_right = joint_score(model, state, item, right)
            log_odds = with_left - rows[left].score - with_right + rows[right].score
            log_left = -np.logaddexp(0.0, -log_odds)
            if splitting:
                goes_left = rng.random() < math.exp(log_left)
            log_proposal += log_left if goes_left else log_left - log_odds
            sides[k] = left if goes_left else right
            rows[sides[k]].score = with_left if goes_left else with_right
        combine(state, sides[k], sides[k], item)

    apart = rescore(model, state, left) + rescore(model, state, right) + log_alpha - log_proposal
    if splitting and apart - together > margin:
        other = unused(state)
        for k in range(count):
            if sides[k] == right:
                move(state, members[k], other)
    elif not splitting and together - apart > margin:
        absorb(state, one, other)
    rescore(model, state, one)
    rescore(model, state, other)


@merged
def fan_or_gather(model: Any, state: State, log_alpha: float, rng: np.random.Generator) -> None:
    """Draw an item and a feature. Propose one cluster for each value of it, or the reverse.

    The reverse gathers every cluster whose members agree in the feature. This crosses between
    one rule and several even where each partition on the way is improbable.
    """
    rows, members, by_value = state.rows, state.work[0], state.work[1]
    own = rows[1 + _below(rng, state.items)].cluster
    feature = state.features[_below(rng, len(state.features))]
    margin = math.log(1.0 - rng.random())
    for value in range(state.items):
        by_value[value] = EMPTY
    gathered, apart, uniform, own_uniform = state.scratch, 0.0, 0, False
    combine(state, gathered, EMPTY, EMPTY)
    for place in range(state.used[0]):
        cluster = state.clusters[place]
        start = rows[cluster].member
        item = rows[start].next
        while item != start and feature[item] == feature[start]:
            item = rows[item].next
        if item == start:
            if by_value[feature[start]] != EMPTY:
                return
            by_value[feature[start]] = cluster
            combine(state, gathered, gathered, cluster)
            apart += rows[cluster].score + log_alpha
            uniform += 1
            own_uniform |= cluster == own

    if own_uniform:
        if uniform == 1 or rescore(model, state, gathered) + log_alpha - apart <= margin:
            return
    elif uniform == 0:
        together = rows[own].score + log_alpha
        for k in range(list_members(state, own, EMPTY)):
            value = feature[members[k]]
            if by_value[value] == EMPTY:
                by_value[value] = own if k == 0 else unused(state)
            if by_value[value] != own:
                move(state, members[k], by_value[value])
        for value in range(state.items):
            if by_value[value] != EMPTY:
                apart += rescore(model, state, by_value[value]) + log_alpha
        if apart - together > margin:
            return
    else:
        return
    for value in range(state.items):
        if by_value[value] != EMPTY and by_value[value] != own:
            absorb(state, own, by_value[value])
    rescore(model, state, own)


@inlined
def _below(rng: np.random.Generator, limit: int) -> int:
    return int(rng.random() * limit)
