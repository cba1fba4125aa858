"""A linear layer's products, block by block. While one block is used, the next is fetched."""

from typing import Any

import numpy as np

from wuglab.learners.neural.adam_loops import squares, update_fp32
from wuglab.learners.neural.one_core.instructions import TILE_ROWS, address
from wuglab.learners.neural.one_core.loops import Floats, compiled, inlined
from wuglab.learners.neural.one_core.processor import Form
from wuglab.learners.neural.one_core.products import (
    PANEL,
    aligned,
    in_panels,
    left_rows,
    multiply,
    turned_panels,
)

BLOCK = 1 << 16
"""The number of weights that fit in the L2 cache beside the other operand."""
MOST_ROWS, MOST_DEPTH = 192, 256
"""The rows of a weight's gradient that are made at once, and the batch's rows summed at once."""
# Numba would compile a function anew for each plain constant that it is called with.
FIRST, WIDTH, TURNED, STRAIGHT = np.intp(0), np.intp(PANEL), np.bool_(True), np.bool_(False)


@inlined
def rows_in_block(weight: Floats) -> int:
    return max(1, BLOCK // int(weight.shape[1]) // 64) * 64


@compiled
def output(form: Form, x: Floats, weight: Floats, bias: Floats) -> Floats:
    """x Wᵀ + b."""
    y: Floats = aligned(len(x), len(weight))
    left = left_rows(form, x, FIRST, x.shape[1])
    count = rows_in_block(weight)
    for j in range(0, len(weight), count):
        block = weight[j : j + count]
        right, ahead = turned_panels(form, block), address(block, len(block), 0)
        multiply(form, left, STRAIGHT, right, bias, y, j, len(block), ahead, block.nbytes)
    return y


@compiled
def input_gradient(form: Form, dy: Floats, weight: Floats, start: Floats) -> Floats:
    """start + dy W. The blocks are taken last first, as the backward pass takes the layers."""
    inputs = weight.shape[1]
    dx: Floats = aligned(len(dy), inputs)
    count = rows_in_block(weight)
    for k in range((len(weight) - 1) // count * count, -1, -count):
        block = weight[k : k + count]
        left, ahead = left_rows(form, dy, k, len(block)), address(block, -count, 0)
        right = in_panels(form, block, FIRST, inputs, WIDTH)
        multiply(form, left, STRAIGHT, right, start, dx, FIRST, inputs, ahead, 4 * count * inputs)
        start = dx
    return dx


@compiled
def weight_gradient(form: Form, dy: Floats, x: Floats, gradient: Floats) -> float:
    """Write dyᵀ x, and return the sum of its squares, which is taken while it is in cache."""
    inputs, total = x.shape[1], 0.0
    for k in range(0, len(x), MOST_DEPTH):
        right, total = in_panels(form, x[k : k + MOST_DEPTH], FIRST, inputs, WIDTH), 0.0
        for i in range(0, len(gradient), MOST_ROWS):
            block = gradient[i : i + MOST_ROWS]
            left = in_panels(form, dy[k : k + MOST_DEPTH], i, len(block), len(block) | 16)
            start, ahead = block if k else block[:0], address(block, 2 * TILE_ROWS, 0)
            multiply(form, left, TURNED, right, start, block, FIRST, inputs, ahead, block.nbytes)
            total += squares(block.ravel())
    return total


@compiled
def update_from_factors(
    form: Form, dy: Floats, x: Floats, rows: Any, own: Floats, state: Any, constants: Any
) -> None:
    """Adam for a gradient of dyᵀ x, made a few rows at a time so that it never leaves the cache.

    For the sorted `rows`, the gradient is read from `own` instead.
    """
    exact, mean, square = state
    inputs, at = x.shape[1], 0
    right, blocks = in_panels(form, x, FIRST, inputs, WIDTH), aligned(np.intp(MOST_ROWS), inputs)
    for i in range(0, len(exact), MOST_ROWS):
        stop = min(i + MOST_ROWS, len(exact))
        block, left = blocks[: stop - i], in_panels(form, dy, i, stop - i, stop - i | 16)
        ahead = address(exact, i, 0)
        multiply(form, left, TURNED, right, block[:0], block, FIRST, inputs, ahead, block.nbytes)
        while at < len(rows) and rows[at] < stop:
            for j in range(inputs):
                block[rows[at] - i, j] = own[at, j]
            at += 1
        weights = exact[i:stop].ravel()
        update_fp32(weights, block.ravel(), mean[i:stop].ravel(), square[i:stop].ravel(), constants)
