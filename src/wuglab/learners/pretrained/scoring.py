"""The surprisal of pieces under a saved model, after a context that may be empty."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wuglab.learners.neural.recipe import Scoring
from wuglab.learners.neural.scoring import LOGITS, Input, Markers, inputs, predict
from wuglab.learners.neural.tokenizer import Pieces
from wuglab.learners.pretrained.network import Ids, LoadedNetwork, Tree, trees

NODES = {"cpu": 256, "cuda": 2048}
"""In a tree. Its attention costs the square of this, and each tree reads all the weights."""

Surprisals = NDArray[np.float64]


class Query(NamedTuple):
    """Pieces to score, after some that are given."""

    pieces: Pieces
    given: Ids = ()

    @property
    def ids(self) -> Ids:
        return self.given + self.pieces.ids


class Reader:
    """A network with a context before everything that it scores.

    A causal network reads the context once, and each beginning that queries share once. In a
    masked one the context attends to the query, so it is read again with every mask.
    """

    def __init__(self, network: LoadedNetwork, markers: Markers, context: Ids = ()) -> None:
        self.network, self.markers, self.context = network, markers, context
        # The last piece before a query predicts its first, so it is the root of every tree.
        *self._before, self._root = markers.start, *context

    def surprisals(
        self, queries: Sequence[Query], scoring: Scoring
    ) -> Iterator[tuple[Query, Surprisals]]:
        """Each distinct query with its pieces' surprisals. A causal model needs no `scoring`."""
        branches = self.network.causal and self.network.branches
        distinct = sorted(set(queries), key=lambda q: (0 if branches else len(q.ids), q.ids, q))
        if self.network.causal:
            return zip(distinct, self._left_to_right(distinct), strict=True)
        return zip(distinct, self._masked(distinct, scoring), strict=True)

    def likeliest(self, beginnings: Sequence[Ids]) -> list[tuple[int, float]]:
        """The likeliest piece after each beginning, with its surprisal."""
        found: list[tuple[int, float]] = []
        for tree in self._trees(beginnings):
            for log_p in self._log_probabilities(tree, [path[-1] for path in tree.paths]):
                best, pieces = log_p.max(1)
                found += zip(pieces.tolist(), best.neg().tolist(), strict=True)
        return found

    def _masked(self, queries: Sequence[Query], scoring: Scoring) -> Iterator[Surprisals]:
        asked = (each for query in queries for each in self._inputs(query, scoring))
        values = predict(self.network, asked)
        for query in queries:
            markers = 2 if scoring == "holistic" else 0
            yield np.fromiter(values, np.float64, len(query.pieces.ids) + markers)

    def _inputs(self, query: Query, scoring: Scoring) -> Iterator[Input]:
        before = self.context + query.given
        for shown, first, answers in inputs(query.pieces, scoring, self.markers):
            shown = (shown[0], *before, *shown[1:])
            if first == 0 and before:  # The start marker is now apart from the pieces.
                yield Input(shown, 0, answers[:1])
                first, answers = 1, answers[1:]
            yield Input(shown, first + len(before), answers)

    def _left_to_right(self, queries: Sequence[Query]) -> Iterator[Surprisals]:
        waiting = iter(queries)
        for tree in self._trees([query.ids[:-1] for query in queries]):
            asked = [next(waiting) for _ in tree.paths]
            scored = [path[len(q.given) :] for q, path in zip(asked, tree.paths, strict=True)]
            nodes, rows = np.unique(np.concatenate(scored), return_inverse=True)
            answers = np.concatenate([query.pieces.ids for query in asked])
            values, start = np.empty(len(rows)), 0
            for log_p in self._log_probabilities(tree, nodes.tolist()):
                here = (start <= rows) & (rows < start + len(log_p))
                values[here] = -log_p[rows[here] - start, answers[here]].cpu().numpy()
                start += len(log_p)
            yield from np.split(values, np.cumsum([len(each) for each in scored[:-1]], dtype=int))

    def _trees(self, sequences: Sequence[Ids]) -> Iterator[Tree]:
        rooted = ((self._root, *ids) for ids in sequences)
        return trees(rooted, NODES[self.network.device.type])

    def _log_probabilities(self, tree: Tree, nodes: Sequence[int]) -> Iterator[Tensor]:
        """Of the piece after each of some nodes, a part at a time: [nodes, vocabulary]."""
        network = self.network
        parts = -(-len(nodes) * network.vocabulary // LOGITS[network.device.type])
        for states in network.tree_states(tree, nodes, self._past).chunk(parts, 1):
            yield torch.log_softmax(network.logits(states)[0], 1)

    @cached_property
    def _past(self) -> Any:
        return self.network.remember(self._before) if self._before else None
