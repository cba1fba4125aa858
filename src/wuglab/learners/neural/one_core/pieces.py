"""The tied embeddings, whose gradient is often too simple to be worth storing."""

from typing import Any

import numpy as np

from wuglab.learners.neural.adam_loops import squares, update_fp32
from wuglab.learners.neural.dataset import Integers
from wuglab.learners.neural.one_core import linear, loops
from wuglab.learners.neural.one_core.layers import Linear
from wuglab.learners.neural.one_core.loops import Floats
from wuglab.learners.neural.one_core.products import MULTIPLE, aligned
from wuglab.learners.neural.weights import round_up

MOST_TARGETS, FEWEST_WEIGHTS = 48, 1 << 20
"""With more targets, or a matrix that stays in cache, storing the gradient is the quicker."""


class Pieces(Linear):
    """The head's gradient is dyᵀ x, with a row of each for every target. With few targets only
    these factors are kept: the sum of its squares is Σ (dy dyᵀ) ∘ (x xᵀ), and Adam makes the rest.
    """

    dy: Floats | None

    def _keep_gradient(self, dy: Floats) -> None:
        if len(dy) <= MOST_TARGETS and self.weight.size >= FEWEST_WEIGHTS:
            self.dy, self.squares = dy, float((loops.gram(dy) * loops.gram(self.x)).sum())
        else:
            self.dy = None
            super()._keep_gradient(dy)

    def add_inputs(self, dx: Floats, ids: Integers) -> None:
        """Add the gradient that each input sends to its piece."""
        self.rows, places = np.unique(ids, return_inverse=True)
        if self.dy is None:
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
        if self.dy is None:
            self.d_weight[self.rows] = self.own
            buffers = self.weight, self.weight, self.d_weight, mean, square
            update_fp32(*(each.ravel() for each in buffers), constants)
        else:
            gradient, state = (self.dy, self.x, self.rows, self.own), (self.weight, mean, square)
            linear.update_from_factors(self.form, *gradient, state, constants)
