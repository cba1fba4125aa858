"""A trained model, scored in fp32 by the compiled parts."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from wuglab.learners.neural.dataset import Batch
from wuglab.learners.neural.one_core.layers import Parts, named
from wuglab.learners.neural.one_core.network import Embedding, Head, Layer
from wuglab.learners.neural.one_core.processor import EXACT
from wuglab.learners.neural.one_core.products import MULTIPLE
from wuglab.learners.neural.roberta.packing import NEVER, draw_bits
from wuglab.learners.neural.roberta.scoring import RobertaPredictor


class OneCorePredictor(RobertaPredictor):
    """Layers are built anew for each batch, so that the activations that they keep are freed."""

    @cached_property
    def parts(self) -> Parts:
        """The vocabulary is padded to whole vectors. No gradient is ever written."""
        weights, spare = named(self.shape.layout(), self.flat), (0, -self.vocabulary % MULTIPLE)
        weights["pieces.weight"] = np.pad(weights["pieces.weight"], (spare, (0, 0)))
        weights["pieces.bias"] = np.pad(
            weights["pieces.bias"], ((0, 0), spare), constant_values=NEVER
        )
        return Parts(self.shape, EXACT, weights, weights)

    def states(self, batch: Batch) -> Tensor:
        bits = draw_bits(batch, np.random.default_rng(0), self.shape, rate=0)
        x = Embedding(self.parts).forward(batch, bits)
        for number in range(self.shape.layers):
            x = Layer(self.parts, number).forward(x, batch, bits)
        return torch.from_numpy(x)[None]

    def surprisals(self, states: Tensor, answers: Tensor) -> list[float]:
        head = Head(self.parts)
        losses = head.pieces.losses(head.transform(states[0].numpy()), answers.numpy().ravel())
        return list(losses.tolist())
