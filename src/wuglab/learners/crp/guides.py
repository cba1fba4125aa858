"""What guides the search in a block: features to split by, and items that resemble each other.

Nothing here enters a score, and none of it depends on the partition.
"""

import math

import numpy as np

from wuglab.learners.crp.model import Array

MERGE_LIMIT = 192
"""The most clusters that are compared with each other, pair by pair."""
GIBBS_LIMIT = 48
"""The most clusters against all of which an item is tried."""
_ORDERS = 8
_SORT_KEYS = 8


def guides(features: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The features that vary, with some conjunctions of them, and each item's neighbours.

    The items are sorted in several ways, each by a few informative features. Neighbours are next
    to each other in one of these orders, and a conjunction joins its leading features. Among
    hundreds of rules no one feature may stand out, but a conjunction does.
    """
    n, varying = len(features), np.ptp(features, axis=0) > 0
    if not varying.any():
        return np.zeros((n, 1), np.int32), np.empty((n, 0), np.int32)
    columns = [renumber(column) for column in features.T[varying]]
    if n <= GIBBS_LIMIT:
        return np.column_stack(columns), np.empty((n, 0), np.int32)

    entropies = np.array([_entropy(column) for column in columns])
    neighbours, conjunctions = np.empty((n, 2 * _ORDERS), np.int32), {}
    for way in range(_ORDERS):
        size = min(_SORT_KEYS, len(columns))
        chosen = rng.choice(len(columns), size, replace=False, p=entropies / entropies.sum())
        keys = np.array([columns[k] for k in chosen])
        order = np.lexsort(keys[::-1])
        neighbours[order, 2 * way] = np.roll(order, 1)
        neighbours[order, 2 * way + 1] = np.roll(order, -1)
        # With this many features, two items seldom agree in all of them by chance.
        telling = 1 + int(np.searchsorted(np.cumsum(entropies[chosen]), math.log(n)))
        for depth in (2, max(2, telling)) if n > MERGE_LIMIT and size > 1 else ():
            changes = np.diff(keys[:depth, order], prepend=-1).any(axis=0)
            conjunction = np.empty(n, np.int32)
            conjunction[order] = np.cumsum(changes) - 1
            conjunctions[frozenset(chosen[:depth])] = conjunction
    return np.column_stack([*columns, *conjunctions.values()]), neighbours


def renumber(values: Array) -> Array:
    """The same grouping, numbered from 0 with no gaps."""
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


def _entropy(column: Array) -> float:
    shares = np.bincount(column) / len(column)
    return float(-shares @ np.log(shares))
