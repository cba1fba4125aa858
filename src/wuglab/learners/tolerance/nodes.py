"""A node of the search tree is a set of types, in which the search looks for narrower rules."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wuglab.core.threshold import Formula
from wuglab.learners.morphology.schemas import Schema
from wuglab.learners.tolerance.chance import Shuffles, fewest_followers, tail
from wuglab.learners.tolerance.contexts import NO_CONTEXT, Contexts, Ints
from wuglab.learners.tolerance.word_types import Types


@dataclass(eq=False)
class Node:
    """The types of a tag and a context, less those that have gone to `narrower` nodes."""

    members: list[int]
    tag: str | None
    schema: Schema = ()
    change: int | None = None
    """Its rule, once it has one."""
    p: float | None = None
    narrower: list["Node"] = field(default_factory=list)

    def in_order(self) -> Iterator["Node"]:
        """The nodes in the order in which a word tries them."""
        for node in self.narrower:
            yield from node.in_order()
        yield self


class LocalRule(NamedTuple):
    """A change that is productive in a context."""

    change: int
    context: int
    words: int
    takers: int
    types: int
    followers: int

    def tail(self, without: int = 0) -> float:
        """The chance of so many followers there, if some are left out of the list."""
        return tail(*(count - without for count in self[2:]))


class Scan:
    """The contexts in which a rival to a node's rule is productive, and commoner than usual."""

    def __init__(
        self, node: Node, types: Types, contexts: Callable[[], Contexts], formula: Formula
    ) -> None:
        takers = types.takers(node.members)
        self._words = words = len(node.members)
        rivals = {c: own for c, own in takers.items() if c != node.change and len(own) > 1}
        self._found: list[list[int]] = []
        if not rivals:
            self.shuffles = Shuffles(words, [], [], formula)
            return
        self._contexts, self._members = contexts(), np.array(node.members)
        self._sorted: dict[int, tuple[Ints, Ints]] = {}
        table, count = self._contexts.table, self._contexts.count
        cells = table[self._members]
        sizes = np.bincount(cells.ravel(), minlength=count)
        sizes[NO_CONTEXT] = 0
        # Contexts with the same words have the same sum of random marks, and count as one.
        marks = np.repeat(_marks(len(table))[self._members], cells.shape[1])
        sums = np.bincount(cells.ravel(), marks, count)
        usable = np.flatnonzero((sizes > 1) & (sizes < words))
        distinct = usable[np.unique(sums[usable], return_index=True)[1]]
        lengths = [len(own) for own in rivals.values()]
        self.shuffles = Shuffles(words, sizes[distinct].tolist(), lengths, formula)

        needed = np.full(count, cells.size + 1)
        needed[distinct] = [fewest_followers(n, formula) for n in sizes[distinct].tolist()]
        rows = [index for own in rivals.values() for index in own]
        keys = table[rows] + count * np.repeat(np.arange(len(rivals)), lengths)[:, None]
        keys, followers = np.unique(keys, return_counts=True)
        rival, context = np.divmod(keys, count)
        n, base = sizes[context], np.array(lengths)[rival]
        passing = (followers >= needed[context]) & (followers * words > base * n)
        if passing.any():
            found = np.array([np.array(list(rivals))[rival], context, base, n, followers])
            found = found[:, passing]
            order = np.lexsort((found[1], _log_chances(words, found[2:], len(table))))
            self._found = found[:, order].T.tolist()

    def local_rules(self) -> Iterator[LocalRule]:
        """The least likely by chance first."""
        return (LocalRule(c, context, self._words, *counts) for c, context, *counts in self._found)

    def within(self, context: int) -> list[int]:
        """The node's types in a context."""
        column = self._contexts.column(context)
        if column not in self._sorted:
            numbers = self._contexts.table[self._members, column]
            order = np.argsort(numbers, kind="stable")
            self._sorted[column] = numbers[order], self._members[order]
        numbers, members = self._sorted[column]
        start, stop = np.searchsorted(numbers, [context, context + 1])
        inside: list[int] = members[start:stop].tolist()
        return inside


def _log_chances(words: int, counts: Ints, most: int) -> NDArray[np.float64]:
    """Of exactly k followers among n, up to a constant. Rounded, so that all machines tie alike."""
    takers, n, k = counts
    f, others = _log_factorials(most), words - takers
    ways = f[takers] - f[k] - f[takers - k] + f[others] - f[n - k] - f[others - n + k]
    logs: NDArray[np.float64] = np.round(ways + f[n] + f[words - n], 6)
    return logs


@lru_cache(maxsize=64)
def _log_factorials(most: int) -> NDArray[np.float64]:
    return np.array([math.lgamma(n + 1) for n in range(most + 1)])


@lru_cache(maxsize=64)
def _marks(count: int) -> NDArray[np.float64]:
    return np.random.default_rng(0).random(count)
