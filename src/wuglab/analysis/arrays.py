"""The types of arrays, and grouping their rows without pandas."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.intp]
"""Each row's group, numbered from 0."""


def numbered(*columns: NDArray[np.generic]) -> tuple[Ints, Ints]:
    """Number the distinct rows of some columns in order, and give a row of each number.

    >>> numbers, rows = numbered(np.array([7, 3, 7]), np.array([0, 1, 0]))
    >>> numbers.tolist(), rows.tolist()
    ([1, 0, 1], [1, 0])
    """
    table = np.column_stack(columns)
    order = np.lexsort(table.T[::-1])
    table, begins = table[order], np.ones(len(order), bool)
    begins[1:] = (table[1:] != table[:-1]).any(axis=1)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = begins.cumsum() - 1
    return numbers, order[begins]


def totals(group: Ints, values: Floats, groups: int) -> Floats:
    """(rows, columns) → (groups, columns)."""
    return np.column_stack([np.bincount(group, column, groups) for column in values.T])


def mean_by(groups: Codes, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups), np.float64)


def first_rows(groups: Codes) -> Codes:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]
