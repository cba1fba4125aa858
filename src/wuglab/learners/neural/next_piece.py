"""The causal language model's objective: from each piece and those before it, predict the next."""

from collections.abc import Sequence

import numpy as np

from wuglab.learners.neural.dataset import Batch, Batches, Dataset, Integers, read_all
from wuglab.learners.neural.tokenizer import END, START


def next_piece_batch(dataset: Dataset, step: int) -> Batch:
    """A step's sentences. The end marker is predicted but not shown, since nothing follows it."""
    return _shifted(*dataset.sentences(step))


def next_piece_batches(datasets: Sequence[Dataset], steps: range) -> Batches:
    """The same for each dataset at each step."""
    ids, lengths, counts = read_all(datasets, steps)
    return Batches(_shifted(ids, lengths), counts)


def _shifted(ids: Integers, lengths: Integers) -> Batch:
    shown = ids[ids != END]
    return Batch(shown, lengths - 1, np.arange(len(shown)), ids[ids != START])
