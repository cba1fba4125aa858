"""The tied embeddings, which are most of a model's weights when its vocabulary is large."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wuglab.learners.neural.adam_loops import squares, update_fp32
from wuglab.learners.neural.dataset import Integers
from wuglab.learners.neural.one_core import linear, loops
from wuglab.learners.neural.one_core.layers import Parts, add_up
from wuglab.learners.neural.one_core.loops import Floats
from wuglab.learners.neural.one_core.loss import cross_entropy
from wuglab.learners.neural.one_core.products import MULTIPLE, aligned
from wuglab.learners.neural.weights import round_up

MOST_TARGETS, FEWEST_WEIGHTS = 48, 1 << 20
"""With more targets, or a matrix that stays in cache, storing the gradient is the quicker."""


class TiedEmbeddings:
    """The head's last layer, with the loss.

    The matrix's gradient is dyᵀ x, where dy and x have a row for each target. With few targets only
    these two factors are kept, and Adam multiplies them as it goes. Clipping needs the sum of the
    gradient's squares beforehand, which is Σ (dy dyᵀ) ∘ (x xᵀ).
    """

    def __init__(self, parts: Parts) -> None:
        self.form = parts.form
        self.weight, self.d_weight = parts.both("pieces.weight")
        self.bias, self.d_bias = parts.both("pieces.bias")

    def losses(self, x: Floats, answers: Integers) -> NDArray[np.float64]:
        return self._cross_entropy(x, answers, *[aligned(len(x), 0)] * 2)

    def learn(self, x: Floats, answers: Integers) -> tuple[float, Floats]:
        """The mean loss, and its gradient for x."""
        self.x, self.dy, dx = x, aligned(len(x), len(self.weight)), np.zeros_like(x)
        losses = self._cross_entropy(x, answers, self.dy, dx)
        add_up(self.dy, self.d_bias)
        self.in_factors = len(x) <= MOST_TARGETS and self.weight.size >= FEWEST_WEIGHTS
        if self.in_factors:
            self.squares = float((loops.gram(self.dy) * loops.gram(x)).sum())
        else:
            self.squares = linear.weight_gradient(self.form, self.dy, x, self.d_weight)
        return float(losses.mean()), dx

    def _cross_entropy(
        self, x: Floats, answers: Integers, dy: Floats, dx: Floats
    ) -> NDArray[np.float64]:
        losses: NDArray[np.float64] = cross_entropy(
            self.form, x, self.weight, self.bias, answers, dy, dx
        )
        return losses

    def add_inputs(self, dx: Floats, ids: Integers) -> None:
        """Add each input's gradient to that of its piece. Those `rows` are kept apart, in `own`."""
        self.rows, places = np.unique(ids, return_inverse=True)
        if not self.in_factors:
            self.own = self.d_weight[self.rows]
        else:
            columns = np.resize(self.rows, round_up(len(self.rows), MULTIPLE))
            own = aligned(len(columns), dx.shape[1])
            linear.weight_gradient(self.form, self.dy.take(columns, 1), self.x, own)
            self.own = own[: len(self.rows)]
        self.squares -= float(squares(self.own.ravel()))
        loops.add_rows(dx, places, self.own)
        self.squares += float(squares(self.own.ravel()))

    def update(self, mean: Floats, square: Floats, constants: Any) -> None:
        """Adam's step, given the two moments of these weights."""
        if not self.in_factors:
            self.d_weight[self.rows] = self.own
            buffers = self.weight, self.d_weight, mean, square
            update_fp32(*(each.ravel() for each in buffers), constants)
        else:
            gradient, state = (self.dy, self.x, self.rows, self.own), (self.weight, mean, square)
            linear.update_from_factors(self.form, *gradient, state, constants)
