"""A step whose work on the host hardly depends on the number of models.

A thread lays out the batches of many steps at once, ahead of their turn. A step uploads one table,
with a line for each model, and replays a graph of all the rest: unpacking, dropout, the forward
and backward pass, and Adam. A graph has fixed shapes, so batches are padded to one of a few.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import ge
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from wuglab.learners.neural.dataset import Batch, Batches, Integers, Stream
from wuglab.learners.neural.gpu.adam import StackedAdam
from wuglab.learners.neural.gpu.blocks import Block, blocks
from wuglab.learners.neural.gpu.cuda import Graphs, pinned
from wuglab.learners.neural.gpu.draws import Generators
from wuglab.learners.neural.hardware import ahead
from wuglab.learners.neural.roberta.hashed_dropout import HashedDropout
from wuglab.learners.neural.roberta.network import LanguageModel
from wuglab.learners.neural.roberta.packing import Extent, pack, tabulate, unpack
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.step import Backward, PlainStep, Stack
from wuglab.learners.neural.weights import Weights, round_up

BLOCK_SENTENCES, BLOCK_STEPS = 1 << 15, 64
"""The most sentences and steps whose batches are laid out at once."""
MOST_EXTENTS = 4
KEY, RATE, STEP = range(-3, 0)
"""The columns that follow a batch in its line. The rate is the bits of a float64."""

ManyBatches = Callable[[Sequence[Any], range], Batches]
"""The objective, for each of some datasets at each of some steps; empty past a dataset's end."""


class GraphedStep:
    def __init__(
        self, stack: Stack[Batch], shape: Shape, dropout: float, many: ManyBatches | None
    ) -> None:
        self.stack, self.shape, self.dropout = stack, shape, dropout
        self.many = many or partial(_one_by_one, stack)
        self.weights = stack.working_weights()
        self.adam = StackedAdam(stack.settings, stack.layout, self.weights, *stack.state[1:])
        self.losses = stack.exact.new_zeros(len(stack.exact))
        self.graphs = Graphs(stack.exact.device)
        self._tables: Iterator[tuple[Extent, Tensor]] | None = None
        self._passes: dict[tuple[int, Extent], _Pass] = {}

    def take(self, step: int) -> Tensor:
        self._tables = self._tables or _tables(self.stack, self.many, step)
        extent, table = next(self._tables)
        if (key := (len(table), extent)) not in self._passes:
            if len(self._passes) == MOST_EXTENTS or any(n > len(table) for n, _ in self._passes):
                self.graphs.clear()
                self._passes.clear()
            self._passes[key] = _Pass(self, extent, table.shape)
        self._passes[key].table.copy_(table, non_blocking=True)
        self.graphs.run(self._passes[key])
        return self.losses[: self.stack.unfinished(step)]


class _Pass:
    """A step of so many models at one extent. All that varies is in its table, on the device."""

    def __init__(self, owner: GraphedStep, extent: Extent, size: Sequence[int]) -> None:
        models, device, rate = size[0], owner.losses.device, owner.dropout
        weights = Weights(*(flat[:models] for flat in owner.weights))
        self.extent, self.adam, self.losses = extent, owner.adam, owner.losses[:models]
        self.network = LanguageModel(owner.shape, owner.stack.layout.named(weights))
        self.dropout = HashedDropout(owner.shape, extent, rate, device) if rate else None
        self.table = torch.empty(size, dtype=torch.int64, device=device)

    def __call__(self) -> None:
        table = self.table
        batch = unpack(table[:, :KEY], self.extent, self.network.shape)
        masks = self.dropout.draw(table[:, KEY]) if self.dropout else None
        self.losses.copy_(self.network.learn(batch, masks))
        self.adam.update(table[0, STEP].float(), table.view(torch.float64)[:, RATE, None].float())


class Buckets:
    """A few extents, of which one always holds a batch whole."""

    def __init__(self) -> None:
        self.kept: list[Extent] = []

    def holding(self, needed: Extent) -> Extent:
        # One more row, since a longer grid has empty slots, which read a spare one.
        rows, sentences, length, targets = needed = needed._replace(rows=needed.rows + 1)
        new = Extent(_roomy(rows, 8), sentences, _roomy(length, 1), _roomy(targets, 8))
        is_full = len(self.kept) == MOST_EXTENTS
        fitting = [each for each in self.kept if all(map(ge, each, needed))]
        if fitting and (is_full or min(map(_cost, fitting)) <= 2 * _cost(new)):
            return min(fitting, key=_cost)
        if is_full:
            self.kept.remove(largest := max(self.kept, key=_cost))
            new = Extent(*map(max, new, largest))
        self.kept.append(new)
        return new


def _roomy(size: int, multiple: int) -> int:
    """Rounded up coarsely, so that later batches are likely to fit too."""
    return round_up(max(size, 1), max(multiple, 2 ** size.bit_length() // 16))


def _cost(extent: Extent) -> float:
    """Roughly the work of a step, counted in rows."""
    return extent.rows + extent.sentences * extent.length**2 / 32


def _tables(stack: Stack[Batch], many: ManyBatches, first: int) -> Iterator[tuple[Extent, Tensor]]:
    """Each step's table, from `first` on. The thread that fills them never calls on the device."""
    ends = [each.steps for each in stack.datasets]
    size = BLOCK_SENTENCES // sum(each.batch_size for each in stack.datasets)
    planned = blocks(ends, first, max(1, min(size, BLOCK_STEPS)))
    for extent, tables in ahead(partial(lay_out, stack, many, Buckets()), planned, threads=1):
        block = pinned(torch.from_numpy(tables), stack.exact.device)
        yield from ((extent, block[step]) for step in range(len(block)))


def lay_out(
    stack: Stack[Batch], many: ManyBatches, buckets: Buckets, block: Block
) -> tuple[Extent, Integers]:
    """A block's tables: [step, model, column]."""
    datasets, steps = stack.datasets[: block.models], block.steps
    batches = many(datasets, steps)
    extent = buckets.holding(Extent.needed(batches))
    lines = tabulate(batches, extent, more=-KEY)
    keys = Generators(datasets, Stream.DROPOUT, steps).raw(np.arange(len(lines)))
    rates = {
        end: [stack.settings.rate_at(step, end) if step < end else 0 for step in steps]
        for end in {each.steps for each in datasets}
    }
    lines[:, KEY] = keys.view(np.int64)
    tables = lines.reshape(len(datasets), len(steps), -1)
    tables[:, :, RATE] = np.array([rates[each.steps] for each in datasets], float).view(np.int64)
    tables[:, :, STEP] = steps
    return extent, np.ascontiguousarray(tables.swapaxes(0, 1))


def _one_by_one(stack: Stack[Batch], datasets: Sequence[Any], steps: range) -> Batches:
    nothing = Batch(*np.zeros((4, 0), np.int64))
    return Batches.of(
        [
            stack.objective(each, n) if n < each.steps else nothing
            for each in datasets
            for n in steps
        ]
    )


def plain_twin(shape: Shape, dropout: float, stack: Stack[Batch]) -> PlainStep[Batch]:
    """The same step with the same dropout, but with the CPU's batches, shapes and Adam."""

    def bind(weights: Mapping[str, Weights]) -> Backward[Batch]:
        network, device = LanguageModel(shape, weights), stack.exact.device

        def backward(batches: Sequence[Batch], rngs: Sequence[Generator]) -> Tensor:
            bits = np.array([rng.bit_generator.random_raw() for rng in rngs], np.uint64)
            hashed = HashedDropout(shape, Extent.of(Batches.of(batches)), dropout, device)
            masks = hashed.draw(torch.from_numpy(bits.view(np.int64))) if dropout else None
            return network.learn(pack(batches, shape, device), masks)

        return backward

    return PlainStep(stack, bind)
