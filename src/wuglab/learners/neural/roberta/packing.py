"""Sentences of uneven lengths, packed into the tensors that the network reads.

The network works on *rows*, one for each piece, with no padding between sentences. Only attention
needs a grid of *slots*, [sentence, position]. Each model of a stack has as many rows and slots as
the others. It ends in a spare sentence and, unless all sentences are equally long, in a spare row.
Empty slots read the last row and spare rows read the last slot, so that both ways between the
layouts are plain look-ups. No piece attends to an empty slot and nothing is predicted from a spare
row, so neither adds to a gradient.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wuglab.learners.neural.dataset import Batch, Batches, Integers
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.weights import round_up

NEVER = -1e30
"""Added to a logit, this makes its probability zero; unlike -inf, it never gives NaN."""


class Lookup(NamedTuple):
    """How the heads' vectors move between [model, row, part, head] and attention's grid."""

    to_grid: Tensor
    to_rows: Tensor


class Packed(NamedTuple):
    """One batch for each model. Indices count through all the models' rows."""

    ids: Tensor  # [models, rows]
    positions: Tensor  # [models, rows]
    first_alike: Tensor  # [models × rows]: the model's first row that holds the same piece
    one_part: Lookup  # for the result of attention
    three_parts: Lookup  # for the queries, keys and values
    key_bias: Tensor  # [models × sentences × heads, key, 1 or query]
    targets: Tensor  # [models × targets]
    answers: Tensor  # [models, targets, 1]
    shares: Tensor  # [models, targets, 1]: each target's weight in its model's mean loss


class DropoutMasks(NamedTuple):
    """Dropout's factors: 0 for a dropped value, and 1 / (1 − rate) for a kept one."""

    hidden: Tensor  # [1 + 2 × layers, models, rows, hidden]
    attention: Tensor  # [layers, models × sentences × heads, length, length]


class DropoutBits(NamedTuple):
    """Sixteen random bits for each value, which is dropped if they are below the threshold."""

    hidden: NDArray[np.uint16]  # [1 + 2 × layers, rows, hidden]
    attention: NDArray[np.uint16]  # [layers, sentences, heads, key, query]
    threshold: int


class Extent(NamedTuple):
    """The room that each model of a stack has for its batch."""

    rows: int
    sentences: int
    """Including the spare sentence."""
    length: int
    targets: int

    @classmethod
    def needed(cls, batches: Batches) -> "Extent":
        """The least that holds each of these batches."""
        rows, targets = batches.counts()
        length = int(batches.joined.lengths.max(initial=1))
        uneven = (rows < batches.sentences * length).any()
        return cls(
            *map(int, (rows.max() + uneven, batches.sentences.max() + 1, length, targets.max()))
        )

    @classmethod
    def of(cls, batches: Batches) -> "Extent":
        """`needed`, rounded up, since oneDNN compiles a kernel for each size and keeps few."""
        rows, sentences, length, targets = cls.needed(batches)
        return cls(_bucket(rows), sentences, length, _bucket(targets))


def pack(batches: Sequence[Batch], shape: Shape, device: torch.device) -> Packed:
    """Lay out one batch for each model of a stack."""
    extent = Extent.of(joined := Batches.of(batches))
    return unpack(torch.from_numpy(tabulate(joined, extent)).to(device), extent, shape)


def tabulate(batches: Batches, extent: Extent, more: int = 0) -> Integers:
    """All that is uploaded: for each batch a line of its ids, lengths, targets and answers.

    Spare targets name the last row, and have an answer of -1. A line ends in `more` zeros.
    """
    (ids, lengths, targets, answers), (rows, asked) = batches.joined, batches.counts()
    own_targets = targets - np.repeat(rows.cumsum() - rows, asked)
    parts = [
        (ids, rows, 0),
        (lengths, batches.sentences, 0),
        (own_targets, asked, extent.rows - 1),
        (answers, asked, -1),
    ]
    edges = np.cumsum(_widths(extent))
    table = np.zeros((len(rows), edges[-1] + more), np.int64)
    for columns, (values, counts, spare) in zip(np.split(table, edges, 1), parts, strict=False):
        columns[:] = spare
        columns[np.arange(columns.shape[1]) < counts[:, None]] = values
    return table


def unpack(table: Tensor, extent: Extent, shape: Shape) -> Packed:
    """Compute the indices on the table's device. No shape depends on the table's values."""
    (rows, sentences, length, _), heads, device = extent, shape.heads, table.device
    ids, lengths, targets, answers = torch.split(table, _widths(extent), 1)
    models, slots = torch.arange(len(table), device=device)[:, None], sentences * length
    row = torch.arange(rows, device=device).repeat(len(table), 1)
    position = torch.arange(length, device=device)

    ends = lengths.cumsum(1)
    starts, is_spare = ends - lengths, row >= ends[:, -1:]
    sentence = torch.searchsorted(ends, row, right=True).clamp_(max=sentences - 1)
    positions = (row - starts.gather(1, sentence)).masked_fill_(is_spare, 0)
    slot_of_row = (sentence * length + positions).masked_fill_(is_spare, slots - 1)
    is_empty = position >= lengths[:, :, None]  # [models, sentences, length]
    row_of_slot = (starts[:, :, None] + position).masked_fill_(is_empty, rows - 1)
    grid = (row_of_slot + models[:, None] * rows).view(-1, length)
    slot_of_row = (slot_of_row + models * slots).flatten()
    first_rows = row.new_full((len(table), shape.vocabulary), rows)
    first_alike = first_rows.scatter_reduce_(1, ids, row, "amin").gather(1, ids)

    if shape.causal:
        # Empty slots come after a sentence's pieces, so hiding later keys hides them too.
        later = (position[:, None] > position).float() * NEVER
        key_bias = later.expand(len(grid) * heads, -1, -1)
    else:
        key_bias = (is_empty.float() * NEVER).repeat(1, 1, heads).view(-1, length, 1)
    is_asked = (answers >= 0).float()
    return Packed(
        ids=ids,
        positions=positions,
        first_alike=(first_alike + models * rows).flatten(),
        one_part=_lookup(grid, slot_of_row, 1, heads),
        three_parts=_lookup(grid, slot_of_row, 3, heads),
        key_bias=key_bias,
        targets=(targets + models * rows).flatten(),
        answers=answers.clamp(min=0)[:, :, None],
        shares=(is_asked / is_asked.sum(1, keepdim=True).clamp_(min=1))[:, :, None],
    )


def dropout_threshold(rate: float) -> int:
    """Sixteen random bits below this drop a value, so a rate of 0.1 becomes 6,554 / 65,536."""
    return round(rate * 2**16)


def draw_bits(batch: Batch, rng: np.random.Generator, shape: Shape, rate: float) -> DropoutBits:
    """One model's dropout on a CPU."""

    def draw(*size: int) -> NDArray[np.uint16]:
        if not rate:
            return np.zeros(size, np.uint16)
        count = prod(size)
        return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(size)

    longest = int(batch.lengths.max(initial=0))
    hidden = draw(1 + 2 * shape.layers, len(batch.ids), shape.hidden)
    attention = draw(shape.layers, len(batch.lengths), shape.heads, longest, longest)
    return DropoutBits(hidden, attention, dropout_threshold(rate))


def draw_dropout(
    batches: Sequence[Batch],
    rngs: Sequence[np.random.Generator],
    shape: Shape,
    rate: float,
    device: torch.device,
) -> DropoutMasks:
    """A step's dropout on a CPU. A model's draws do not depend on the other models."""
    rows, sentences, length, _ = Extent.of(Batches.of(batches))
    layers, models = shape.layers, len(batches)
    hidden = np.zeros((1 + 2 * layers, models, rows, shape.hidden), np.bool_)
    attention = np.zeros((layers, models, sentences, shape.heads, length, length), np.bool_)
    for model, (batch, rng) in enumerate(zip(batches, rngs, strict=True)):
        bits = draw_bits(batch, rng, shape, rate)
        _, own, _, longest, _ = bits.attention.shape
        np.greater_equal(bits.hidden, bits.threshold, out=hidden[:, model, : len(batch.ids)])
        attention[:, model, :own, :, :longest, :longest] = bits.attention >= bits.threshold

    def factors(kept: NDArray[np.bool_]) -> Tensor:
        values = torch.from_numpy(kept.view(np.uint8)).to(device).float()
        return values.div_(1 - bits.threshold / 2**16)

    return DropoutMasks(factors(hidden), factors(attention).flatten(1, 3))


def _widths(extent: Extent) -> list[int]:
    return [extent.rows, extent.sentences, extent.targets, extent.targets]


def _bucket(rows: int) -> int:
    return round_up(max(rows, 1), max(2, 2 ** rows.bit_length() // 32))


def _lookup(grid: Tensor, slots: Tensor, parts: int, heads: int) -> Lookup:
    """From each slot's row and each row's slot, the same for every part and head."""
    length = grid.shape[1]
    part = torch.arange(parts, device=grid.device)
    head = torch.arange(heads, device=grid.device)
    # [part, sentence, head, position] ← [row, part, head]
    to_grid = (grid[:, None] * parts + part[:, None, None, None]) * heads + head[:, None]
    # [row, part, head] ← [part, sentence, head, position]
    starts = (part[:, None] * len(grid) * heads + head) * length
    to_rows = (slots // length * heads * length + slots % length)[:, None, None] + starts
    return Lookup(to_grid.flatten(), to_rows.flatten())
