"""The parts of `roberta.layers`, for one model, on arrays of [rows, features].

A forward pass keeps what its backward pass needs. Both may write over what they are given. A
backward pass writes the gradient of a matrix, and adds to that of a bias or a gain.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from wuglab.learners.neural.dataset import Integers
from wuglab.learners.neural.one_core import linear, loops
from wuglab.learners.neural.one_core.attention import attend, attend_backward, padded
from wuglab.learners.neural.one_core.loops import Floats
from wuglab.learners.neural.one_core.processor import Form
from wuglab.learners.neural.one_core.products import aligned
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.weights import Layout

NOTHING = np.zeros((0, 0), np.float32)


class Parts(NamedTuple):
    """What each layer is built from. The weights and their gradients are found by name."""

    shape: Shape
    form: Form
    weights: Mapping[str, Floats]
    gradients: Mapping[str, Floats]

    def both(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[name], self.gradients[name]


def named(layout: Layout, flat: Tensor) -> dict[str, Floats]:
    """One model's weights, or the like, as arrays in the same memory."""
    return {name: view[0].numpy() for name, view in layout.views(flat).items()}


def add_up(x: Floats, total: Floats) -> None:
    loops.add_rows(x, np.zeros(len(x), np.int64), total)


class Linear:
    def __init__(self, parts: Parts, name: str) -> None:
        self.form = parts.form
        self.weight, self.d_weight = parts.both(f"{name}.weight")
        self.bias, self.d_bias = parts.both(f"{name}.bias")
        self.squares = 0.0
        """The sum of the squares of the matrix's gradient."""

    def forward(self, x: Floats) -> Floats:
        self.x = x
        y: Floats = linear.output(self.form, x, self.weight, self.bias)
        return y

    def backward(self, dy: Floats, plus: Floats = NOTHING) -> Floats:
        add_up(dy, self.d_bias)
        self.squares = linear.weight_gradient(self.form, dy, self.x, self.d_weight)
        dx: Floats = linear.input_gradient(self.form, dy, self.weight, plus)
        return dx


class Norm:
    def __init__(self, parts: Parts, name: str) -> None:
        self.gain, self.d_gain = parts.both(f"{name}.gain")
        self.bias, self.d_bias = parts.both(f"{name}.bias")
        self.epsilon = parts.shape.norm_epsilon

    def forward(self, x: Floats) -> Floats:
        self.z, self.scales = x, np.empty(len(x), np.float32)
        y: Floats = aligned(*x.shape)
        loops.norm(x, self.gain, self.bias, self.epsilon, self.scales, y)
        return y

    def backward(self, dy: Floats) -> Floats:
        add_up(dy, self.d_bias)
        loops.norm_backward(dy, self.z, self.gain, self.scales, self.d_gain)
        return dy


class Gelu:
    def forward(self, x: Floats) -> Floats:
        self.slopes = aligned(*x.shape)
        loops.gelu(x, self.slopes)
        return x

    def backward(self, dy: Floats) -> Floats:
        dy *= self.slopes
        return dy


class Dropout:
    def forward(self, x: Floats, bits: Any, threshold: int) -> Floats:
        self.bits, self.threshold = bits, threshold
        return self.backward(x) if threshold else x

    def backward(self, dy: Floats) -> Floats:
        """It leaves dy alone, which the residual path needs too."""
        dx: Floats = aligned(*dy.shape)
        loops.dropout(dy, self.bits, self.threshold, dx)
        return dx


class Attention:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def forward(self, x: Floats, lengths: Integers, bits: Any, threshold: int) -> Floats:
        columns = self.shape.heads * padded(bits.shape[-1])
        self.x, self.lengths = x, lengths
        self.grids = aligned(2 * len(x), columns).reshape(2, len(x), columns)
        y: Floats = aligned(len(x), self.shape.hidden)
        attend(x, lengths, self.shape.causal, bits, threshold, self.grids, y, self._scratch())
        return y

    def backward(self, dy: Floats) -> Floats:
        dx: Floats = aligned(*self.x.shape)
        attend_backward(self.x, self.lengths, self.shape.heads, self.grids, dy, dx, self._scratch())
        return dx

    def _scratch(self) -> tuple[Floats, Floats]:
        columns = self.grids.shape[2]
        width = columns // self.shape.heads
        return aligned(self.shape.hidden, width), aligned(width + 1, columns)
