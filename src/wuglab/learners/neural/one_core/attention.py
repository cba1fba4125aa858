"""Attention within each sentence, in fp32, with no padding between sentences.

`x` is [row, part × head × size], where the parts are the query, the key and the value. A *grid* is
[key, head × query], with each head's queries padded to whole vectors, so that the softmax runs
down many columns at a time. `grids` is [2, row, …]: the softmax before and after dropout.
`scratch` is room for a sentence's queries, transposed, and for one grid and a row.
"""

from typing import Any

import numpy as np
from numpy import float32

from wuglab.learners.neural.one_core.instructions import (
    LANES,
    TILE_ROWS,
    address,
    multiply_tile,
    pack_square,
)
from wuglab.learners.neural.one_core.loops import Floats, borrowing, exp, factor, inlined
from wuglab.learners.neural.one_core.processor import EXACT
from wuglab.learners.neural.one_core.products import ZEROS


@inlined
def padded(length: int) -> int:
    return -(-length // LANES) * LANES


@borrowing
def _product(a: Floats, b: Floats, c: Floats) -> None:
    """c = a b, on operands too small to be worth packing."""
    (rows, columns), (down, step) = c.shape, a.strides
    for i in range(0, rows, TILE_ROWS):
        for j in range(0, columns, 2 * LANES):
            multiply_tile(
                EXACT, 2,
                address(a, i, 0), down, step,
                address(b, 0, j), b.strides[0], len(b),
                address(ZEROS, 0, 0), 0,
                address(c, i, j), c.strides[0], rows - i, columns - j,
                address(b, 0, 0), 0,
            )  # fmt: skip


@borrowing
def _dots(keys: Floats, queries: Floats, heads: int, grid: Floats, turned: Floats) -> None:
    """Fill a sentence's grid with the dot product of each key and each query."""
    (length, hidden), width = keys.shape, padded(len(keys))
    size = hidden // heads
    for q in range(0, length, LANES):
        for i in range(0, hidden, LANES):
            target, source = address(turned, i, q), address(queries, q, i)
            pack_square(
                EXACT, target, turned.strides[0], source, queries.strides[0], length - 1 - q
            )
    for head in range(heads):
        own, columns = (
            slice(head * size, (head + 1) * size),
            slice(head * width, (head + 1) * width),
        )
        _product(keys[:, own], turned[own, :width], grid[:, columns])


@borrowing
def _mix(grid: Floats, for_keys: bool, vectors: Floats, heads: int, sums: Floats) -> None:
    """For each query, or for each key, the sum of the others' vectors as the grid weighs them."""
    length, size = len(vectors), vectors.shape[1] // heads
    for head in range(heads):
        own, start = slice(head * size, (head + 1) * size), head * padded(length)
        weights = grid[:, start : start + length]
        _product(weights if for_keys else weights.T, vectors[:, own], sums[:, own])


@borrowing
def attend(
    x: Floats,
    lengths: Any,
    causal: bool,
    bits: Any,
    threshold: int,
    grids: Floats,
    y: Floats,
    scratch: Any,
) -> None:
    """y = softmax(Q Kᵀ / √size) V. Dropout's `bits` are [sentence, head, key, query]."""
    heads, hidden, start = bits.shape[1], y.shape[1], 0
    scale = float32((hidden // heads) ** -0.5)
    turned, spare = scratch
    tops, totals = spare[0], spare[1]
    for sentence in range(len(lengths)):
        length = lengths[sentence]
        own, width = slice(start, start + length), padded(length)
        attention, kept, columns = grids[0][own], grids[1][own], heads * width
        _dots(x[own, hidden : 2 * hidden], x[own, :hidden], heads, attention, turned)
        for i in range(columns):
            tops[i], totals[i] = -np.inf, 0
        for key in range(length):
            for head in range(heads if causal else 0):
                for query in range(key):
                    attention[key, np.uintp(head * width + query)] = -np.inf
            for i in range(columns):
                tops[i] = max(tops[i], attention[key, i])
        for key in range(length):
            for i in range(columns):
                attention[key, i] = power = exp(scale * (attention[key, i] - tops[i]))
                totals[i] += power
        for key in range(length):
            for i in range(columns):
                attention[key, i] /= totals[i]
                kept[key, i] = 0
            for head in range(heads):
                for query in range(length):
                    at, drawn = np.uintp(head * width + query), bits[sentence, head, key, query]
                    kept[key, at] = attention[key, at] * factor(drawn, threshold)
        _mix(kept, np.bool_(False), x[own, 2 * hidden :], heads, y[own, :hidden])
        start += length


@borrowing
def attend_backward(
    x: Floats, lengths: Any, heads: int, grids: Floats, dy: Floats, dx: Floats, scratch: Any
) -> None:
    """Write the gradient of the queries, keys and values."""
    hidden, start, (turned, spare) = dy.shape[1], 0, scratch
    scale = float32((hidden // heads) ** -0.5)
    query, key, value = slice(0, hidden), slice(hidden, 2 * hidden), slice(2 * hidden, 3 * hidden)
    for length in lengths:
        own, columns = slice(start, start + length), heads * padded(length)
        attention, kept = grids[0][own], grids[1][own]
        d_logits, means = spare[1 : length + 1], spare[0]
        _dots(x[own, value], dy[own, query], heads, d_logits, turned)
        for i in range(columns):
            means[i] = 0
        for row in range(length):
            for i in range(columns):
                d_logits[row, i] *= kept[row, i]
                means[i] += d_logits[row, i]
        for row in range(length):
            for i in range(columns):
                d_logits[row, i] = (d_logits[row, i] - attention[row, i] * means[i]) * scale
        _mix(d_logits, np.bool_(False), x[own, key], heads, dx[own, query])
        _mix(d_logits, np.bool_(True), x[own, query], heads, dx[own, key])
        _mix(kept, np.bool_(True), dy[own, query], heads, dx[own, value])
        start += length
