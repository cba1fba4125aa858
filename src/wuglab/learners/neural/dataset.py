"""One model's examples, and which of them it reads at each step.

Every draw is a function of the seed and the step, so a run resumes from its weights alone, and
is the same in any stack. Only dropout depends on the kind of device.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wuglab.learners.neural.tokenizer import END, START

Integers = NDArray[np.int64]


class Batch(NamedTuple):
    """Sentences for one model, end to end, and the pieces that it must predict in them."""

    ids: Integers
    lengths: Integers
    targets: Integers
    """The places in `ids` at which it predicts, in order."""
    answers: Integers


class Batches(NamedTuple):
    """Many batches as one, which takes few calls to work on."""

    joined: Batch
    sentences: Integers
    """How many of them belong to each batch."""

    @classmethod
    def of(cls, batches: Sequence[Batch]) -> "Batches":
        starts = accumulate((len(batch.ids) for batch in batches), initial=0)
        moved = (b._replace(targets=b.targets + at) for b, at in zip(batches, starts, strict=False))
        joined = Batch(*map(np.concatenate, zip(*moved, strict=True)))
        return cls(joined, np.array([len(batch.lengths) for batch in batches]))

    def counts(self) -> tuple[Integers, Integers]:
        """Each batch's numbers of pieces and of targets."""
        ends = np.append(0, self.joined.lengths.cumsum())[self.sentences.cumsum()]
        return np.diff(ends, prepend=0), np.diff(self.joined.targets.searchsorted(ends), prepend=0)


class Stream(IntEnum):
    """The independent uses of a seed."""

    WEIGHTS = 0
    ORDER = 1
    OBJECTIVE = 2
    DROPOUT = 3


class Examples:
    """So many examples of any kind, read in batches for some epochs. A last batch may be short."""

    def __init__(
        self,
        count: int,
        vocabulary: int,
        batch_size: int,
        epochs: int,
        seed: int,
        shuffle: bool = True,
    ) -> None:
        """Each epoch has an order of its own, or without `shuffle` the given one."""
        self.count, self.vocabulary, self.batch_size = count, vocabulary, batch_size
        self.seed, self.shuffle = seed, shuffle
        self.steps_per_epoch = -(-count // batch_size)
        self.steps = self.steps_per_epoch * epochs
        self._order: dict[int, Integers] = {}

    def rng(self, stream: Stream, number: int = 0) -> np.random.Generator:
        """The generator for one use of the seed, at one step or epoch."""
        seed = np.random.SeedSequence(self.seed, spawn_key=(stream, number))
        return np.random.Generator(np.random.SFC64(seed))

    def chosen(self, step: int) -> Integers:
        """The numbers of the examples that a step reads."""
        epoch, batch = divmod(step, self.steps_per_epoch)
        return self._order_of(epoch)[batch * self.batch_size : (batch + 1) * self.batch_size]

    def chosen_in(self, steps: range) -> tuple[Integers, list[int]]:
        """The same for some steps, end to end, and how many each reads: none after the last."""
        own = [self.chosen(step) for step in steps if step < self.steps]
        counts = [*map(len, own), *[0] * (len(steps) - len(own))]
        return np.concatenate(own) if own else np.zeros(0, np.int64), counts

    def _order_of(self, epoch: int) -> Integers:
        # Another thread, which reads ahead, may replace what is kept at any moment.
        if (order := self._order.get(epoch)) is None:
            arrange = self.rng(Stream.ORDER, epoch).permutation if self.shuffle else np.arange
            self._order = {epoch: (order := arrange(self.count))}
        return order


class Dataset(Examples):
    """Sentences, given as piece ids without their markers."""

    def __init__(
        self,
        sentences: Iterable[Sequence[int]],
        vocabulary: int,
        batch_size: int,
        epochs: int,
        seed: int,
        shuffle: bool = True,
    ) -> None:
        self.ids = np.fromiter(chain.from_iterable((START, *s, END) for s in sentences), np.int32)
        self.starts = np.flatnonzero(self.ids == START)
        self.lengths = np.diff(self.starts, append=len(self.ids))
        super().__init__(len(self.starts), vocabulary, batch_size, epochs, seed, shuffle)

    def sentences(self, step: int) -> tuple[Integers, Integers]:
        """A step's ids, end to end with their markers, and the length of each sentence."""
        return self.read(self.chosen(step))

    def read(self, chosen: Integers) -> tuple[Integers, Integers]:
        lengths = self.lengths[chosen]
        places = np.repeat(self.starts[chosen], lengths) + positions_in(lengths)
        return self.ids[places].astype(np.int64), lengths


def read_all(datasets: Sequence[Dataset], steps: range) -> tuple[Integers, Integers, Integers]:
    """`sentences` for each dataset at each step, end to end, and how many each batch has."""
    chosen, counts = zip(*(each.chosen_in(steps) for each in datasets), strict=True)
    ids, lengths = zip(*map(Dataset.read, datasets, chosen), strict=True)
    return np.concatenate(ids), np.concatenate(lengths), np.ravel(counts)


def positions_in(lengths: Integers) -> Integers:
    """Each piece's position in its sentence: [2, 3] → [0, 1, 0, 1, 2]."""
    starts = np.repeat(lengths.cumsum() - lengths, lengths)
    positions: Integers = np.arange(len(starts)) - starts
    return positions
