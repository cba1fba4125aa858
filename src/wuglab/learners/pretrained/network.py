"""What scoring and further training ask of a loaded model, and the trees that it reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from wuglab.learners.neural import trainer
from wuglab.learners.neural.scoring import Predictor

Ids = tuple[int, ...]


class Tree(NamedTuple):
    """Sequences with each shared beginning kept once. A node comes after its parent."""

    ids: list[int]
    depths: list[int]
    paths: list[list[int]]
    """Each sequence's nodes."""

    def hidden_from(self, earlier: int, device: torch.device) -> Tensor:
        """Attention's bias, [nodes, earlier + nodes]: a node sees those and its own ancestors."""
        bias = np.full((len(self.ids), earlier + len(self.ids)), np.finfo("f").min, np.float32)
        bias[:, :earlier] = 0
        line = [0] * (max(self.depths) + 1)
        for node, depth in enumerate(self.depths):
            if depth:
                bias[node] = bias[line[depth - 1]]
            bias[node, earlier + node] = 0
            line[depth] = node
        return torch.from_numpy(bias).to(device)


def trees(sequences: Iterable[Ids], size: int) -> Iterator[Tree]:
    """Trees of about `size` nodes. A sequence shares what it can with the one before it.

    >>> next(trees([(7, 1, 2), (7, 1, 3), (7, 4)], 10))
    Tree(ids=[7, 1, 2, 3, 4], depths=[0, 1, 2, 2, 1], paths=[[0, 1, 2], [0, 1, 3], [0, 4]])
    """
    tree, last = Tree([], [], []), list[int]()
    for ids in sequences:
        shared = 0
        while shared < min(len(ids), len(last)) and ids[shared] == tree.ids[last[shared]]:
            shared += 1
        # A new tree repeats what would have been shared, so it waits for a cheap place to start.
        added = len(ids) - shared
        if tree.paths and len(tree.ids) + added > (size if added > shared else 2 * size):
            yield tree
            tree, shared = Tree([], [], []), 0
        last = [*last[:shared], *range(len(tree.ids), len(tree.ids) + len(ids) - shared)]
        tree.ids.extend(ids[shared:])
        tree.depths.extend(range(shared, len(ids)))
        tree.paths.append(last)
    if tree.paths:
        yield tree


class Trainable(NamedTuple):
    """A network for the trainer that starts from a model's weights, and the way back."""

    network: trainer.Network[Any]
    load: Callable[[Tensor], "LoadedNetwork"]


class LoadedNetwork(Predictor, Protocol):
    """A loaded model. Only a causal one is asked to `remember` and for `tree_states`."""

    @property
    def branches(self) -> bool:
        """Whether it reads a tree at once, rather than each of its paths."""

    def remember(self, context: Sequence[int]) -> Any:
        """Read some pieces, and return what is needed to go on from them."""

    def tree_states(self, tree: Tree, nodes: Sequence[int], past: Any) -> Tensor:
        """The last hidden state of some nodes, after what was remembered: [1, nodes, hidden]."""

    def trainable(self) -> Trainable: ...
