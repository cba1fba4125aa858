"""The logits, the loss and the loss's gradient, in one pass over the embeddings.

The vocabulary is taken in blocks. Each row keeps its largest logit so far, and its sums are scaled
down whenever that grows: an online softmax.
"""

from typing import Any

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from wuglab.learners.neural.one_core.instructions import address
from wuglab.learners.neural.one_core.linear import FIRST, STRAIGHT, WIDTH, rows_in_block
from wuglab.learners.neural.one_core.loops import Floats, borrowing, compiled, exp
from wuglab.learners.neural.one_core.processor import Form
from wuglab.learners.neural.one_core.products import (
    aligned,
    in_panels,
    left_rows,
    multiply,
    turned_panels,
)


@borrowing
def _to_powers(logits: Floats, count: int, tops: Floats, totals: Any, dx: Floats) -> None:
    """Replace each row's first logits by exp(logit − its top so far), and add them to its total."""
    for row in range(len(logits)):
        # LLVM vectorises a maximum of integers only, so floats become integers of the same order.
        most = int32(-(2**31))
        for i in range(count):
            bits = float32(logits[row, i]).view(int32)
            most = max(most, int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)))
        top = max(tops[row], int32(most ^ ((most >> 31) & 0x7FFFFFFF)).view(float32))
        shrink, total = exp(tops[row] - top), float32(0)
        for i in range(count):
            logits[row, i] = power = exp(logits[row, i] - top)
            total += power
        if top > tops[row]:
            for i in range(dx.shape[1]):
                dx[row, i] *= shrink
        tops[row], totals[row] = top, totals[row] * shrink + total


@compiled
def cross_entropy(
    form: Form, x: Floats, weight: Floats, bias: Floats, answers: Any, dy: Floats, dx: Floats
) -> NDArray[np.float64]:
    """Each row's loss, for logits of x Wᵀ + b.

    The mean loss's gradient for the logits is written to dy, and that for x to dx, which must start
    at zero. To get the losses alone, give both no columns.
    """
    (rows, inputs), size, learns = x.shape, rows_in_block(weight), dx.size > 0
    left, powers = left_rows(form, x, FIRST, inputs), aligned(rows, size)
    totals, losses = np.zeros(rows), np.zeros(rows)
    tops = aligned(-(-len(weight) // size), rows)
    for number in range(len(tops)):
        start = number * size
        block = weight[start : start + size]
        count, share = len(block), block.nbytes // (1 + learns)
        right, ahead = turned_panels(form, block), address(block, count, 0)
        biases = bias[0][start : start + count].reshape(1, count)
        multiply(form, left, STRAIGHT, right, biases, powers, FIRST, count, ahead, share)
        for row in range(rows):
            tops[number, row] = tops[number - 1, row] if number else -np.inf
            if 0 <= answers[row] - start < count:
                losses[row] = -powers[row, answers[row] - start]
        _to_powers(powers, count, tops[number], totals, dx)
        if learns:
            for row in range(rows):
                for i in range(count):
                    dy[row, np.uintp(start + i)] = powers[row, i]
                # The answer's term, p − 1, is added last: in bf16, p and 1 would not cancel.
                if 0 <= answers[row] - start < count:
                    powers[row, answers[row] - start] = 0
            shares = left_rows(form, powers, FIRST, count)
            right = in_panels(form, block, FIRST, inputs, WIDTH)
            multiply(form, shares, STRAIGHT, right, dx, dx, FIRST, inputs, ahead + share, share)

    for row in range(rows):
        losses[row] += tops[-1, row] + np.log(totals[row])
    for row in range(rows if learns else 0):
        scale, answer = float32(1 / (totals[row] * rows)), answers[row]
        for number in range(len(tops)):
            own = scale * exp(tops[number, row] - tops[-1, row])
            for i in range(
                np.uintp(number * size), np.uintp(min((number + 1) * size, len(weight)))
            ):
                dy[row, i] *= own
        dy[row, answer] -= float32(1 / rows)
        for i in range(inputs):
            dx[row, i] = dx[row, i] * scale + dy[row, answer] * weight[answer, i]
    return losses
