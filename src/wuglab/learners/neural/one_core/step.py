"""A whole step of one model: the compiled network, and then Adam."""

import torch
from torch import Tensor

from wuglab.learners.neural.adam import loop_constants
from wuglab.learners.neural.adam_loops import squares, update_fp32
from wuglab.learners.neural.dataset import Batch
from wuglab.learners.neural.one_core.layers import Parts, named
from wuglab.learners.neural.one_core.network import LanguageModel
from wuglab.learners.neural.one_core.processor import EXACT, bf16_form, features
from wuglab.learners.neural.one_core.products import MULTIPLE
from wuglab.learners.neural.roberta.packing import draw_bits
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.step import Stack
from wuglab.learners.neural.weights import zeros

PIECES = "pieces.weight"


def suits(shape: Shape) -> bool:
    """The loops need AVX2, and sizes that fill whole vectors."""
    spare = shape.hidden % MULTIPLE, shape.inner % MULTIPLE, shape.hidden // shape.heads % 16
    return not any(spare) and {"avx2", "fma"} <= features()


class OneCoreStep:
    def __init__(self, stack: Stack[Batch], shape: Shape, dropout: float) -> None:
        self.stack, self.shape, self.dropout = stack, shape, dropout
        layout = stack.layout
        gradient = zeros(1, layout.width, torch.float32, stack.exact.device)

        form = bf16_form() if stack.dtype == torch.bfloat16 else EXACT
        parts = Parts(shape, form, named(layout, stack.exact), named(layout, gradient))
        self.model = LanguageModel(parts)
        self.mean, self.square = (named(layout, flat) for flat in (stack.mean, stack.square))
        self.gradient = gradient[0].numpy()
        self.buffers = [each[0].numpy() for each in (stack.exact, gradient, *stack.state[1:])]
        # In a row lie the positions and the segment, the matrices, the pieces, and the vectors.
        self.pieces, self.vectors = layout.spans[PIECES], slice(layout.decaying, None)
        tables = slice(layout.spans["head.dense.weight"].start)
        self.sums = [self.gradient[span] for span in (tables, self.vectors)]
        """The gradients that a backward pass adds to. It writes over the others."""

    def take(self, step: int) -> Tensor:
        ((batch, rng, rate),), settings = self.stack.turns(step), self.stack.settings
        loss = norm = 0.0
        if learns := len(batch.targets) > 0:
            for gradient in self.sums:
                gradient.fill(0)
            loss = self.model.learn(batch, draw_bits(batch, rng, self.shape, self.dropout))
            total = self.model.squares() + sum(float(squares(each)) for each in self.sums)
            norm = abs(total) ** 0.5  # Rounding can leave a total near zero just below it.
        else:
            self.gradient.fill(0)
        decaying, plain = (
            loop_constants(step + 1, rate, decay, norm, settings.max_gradient_norm)
            for decay in (settings.weight_decay, 0)
        )
        self._update(self.vectors, plain)
        if learns:
            self.model.head.pieces.update(self.mean[PIECES], self.square[PIECES], decaying)
        else:
            self._update(self.pieces, decaying)
        # The matrices come last, so that the next step finds some of them in cache.
        self._update(slice(self.pieces.start), decaying)
        return torch.tensor([loss])

    def _update(self, span: slice, constants: object) -> None:
        update_fp32(*(buffer[span] for buffer in self.buffers), constants)
