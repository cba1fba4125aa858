"""RoBERTa's language model, masked or causal, for a stack of independent models.

The mathematics is that of transformers' `RobertaForMaskedLM` or `RobertaForCausalLM`, which differ
only in the keys that attention may see. What differs here is the work left out:

- Sentences are packed, with no padding (see `packing`).
- The last layer after its attention, and the head, run at the targets alone.
- Queries, keys and values come from one product.
- The backward pass is written out. It fills one flat buffer, and gives the tied embeddings a
  single dense gradient.
- Every weight has a leading model axis. A GPU trains many models at once, and a CPU one.

`one_core` has the same model as compiled loops, for a single core.
"""

from collections import deque
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from wuglab.learners.neural.roberta.layers import (
    Attention,
    Dropout,
    Gelu,
    Linear,
    Norm,
    Tape,
    select_rows,
    sum_into_rows,
)
from wuglab.learners.neural.roberta.packing import DropoutMasks, Packed
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.weights import Weights

NO_TAPE: Tape = deque(maxlen=0)
"""For a forward pass that no backward pass will follow."""


class Embedding:
    """Piece + position + segment, normalised."""

    def __init__(self, weights: Mapping[str, Weights], shape: Shape) -> None:
        self.pieces = weights["pieces.weight"]
        self.positions = weights["positions.weight"]
        self.segment = weights["segment.weight"]
        self.norm = Norm(weights, "embedding.norm", shape.norm_epsilon)
        self.models = torch.arange(len(self.pieces.exact), device=self.pieces.exact.device)[:, None]

    def forward(self, batch: Packed, factors: Tensor | None, tape: Tape) -> Tensor:
        x = self.pieces.exact[self.models, batch.ids] + self.segment.exact
        x += self.positions.exact[self.models, batch.positions]
        return Dropout.forward(self.norm.forward(x, tape), factors, tape)

    def backward(self, dy: Tensor, batch: Packed, tape: Tape) -> None:
        dx = self.norm.backward(Dropout.backward(dy, tape), tape)
        self.segment.gradient.copy_(dx.sum(1, keepdim=True))
        limit = self.positions.exact.shape[1]
        places = (batch.positions + self.models * limit).flatten()
        self.positions.gradient.copy_(sum_into_rows(dx, places, limit))
        # The head has already written its part of this gradient. Each row is first given the
        # fp32 total of all rows of its piece, since many small additions would be lost in bf16.
        totals = sum_into_rows(dx, batch.first_alike, dx.shape[1])
        self.pieces.gradient[self.models, batch.ids] += select_rows(totals, batch.first_alike)


class Layer:
    """Attention and a feed-forward part, each added to its input and then normalised."""

    def __init__(self, weights: Mapping[str, Weights], shape: Shape, number: int) -> None:
        self.number = number
        self.is_last = number == shape.layers - 1
        self.query_key_value = Linear(weights, f"{number}.query_key_value")
        self.attention = Attention(shape.hidden // shape.heads)
        self.attention_output = Linear(weights, f"{number}.attention_output")
        self.attention_norm = Norm(weights, f"{number}.attention_norm", shape.norm_epsilon)
        self.intermediate = Linear(weights, f"{number}.intermediate")
        self.output = Linear(weights, f"{number}.output")
        self.output_norm = Norm(weights, f"{number}.output_norm", shape.norm_epsilon)

    def forward(self, x: Tensor, batch: Packed, masks: DropoutMasks | None, tape: Tape) -> Tensor:
        on_attention, on_result, on_output = self._factors(batch, masks)
        y = self.attention.forward(self.query_key_value.forward(x, tape), batch, on_attention, tape)
        if self.is_last:
            x, y = select_rows(x, batch.targets), select_rows(y, batch.targets)
        y = Dropout.forward(self.attention_output.forward(y, tape), on_result, tape)
        x = self.attention_norm.forward(x + y, tape)
        y = Gelu.forward(self.intermediate.forward(x, tape), tape)
        y = Dropout.forward(self.output.forward(y, tape), on_output, tape)
        return self.output_norm.forward(x + y, tape)

    def backward(self, dy: Tensor, batch: Packed, tape: Tape) -> Tensor:
        dx = self.output_norm.backward(dy, tape)
        dy = self.output.backward(Dropout.backward(dx, tape), tape)
        dx += self.intermediate.backward(Gelu.backward(dy, tape), tape)
        dx = self.attention_norm.backward(dx, tape)
        dy = self.attention_output.backward(Dropout.backward(dx, tape), tape)
        if self.is_last:
            rows = batch.ids.shape[1]
            dx, dy = sum_into_rows(dx, batch.targets, rows), sum_into_rows(dy, batch.targets, rows)
        dx += self.query_key_value.backward(self.attention.backward(dy, batch, tape), tape)
        return dx

    def _factors(self, batch: Packed, masks: DropoutMasks | None) -> Sequence[Tensor | None]:
        if masks is None:
            return None, None, None
        hidden = [masks.hidden[2 * self.number + 1], masks.hidden[2 * self.number + 2]]
        if self.is_last:
            hidden = [select_rows(factors, batch.targets) for factors in hidden]
        return masks.attention[self.number], *hidden


class Head:
    """From a target's hidden state to the logit of every piece, through the tied embeddings."""

    def __init__(self, weights: Mapping[str, Weights], shape: Shape) -> None:
        self.dense = Linear(weights, "head.dense")
        self.norm = Norm(weights, "head.norm", shape.norm_epsilon)
        self.pieces = Linear(weights, "pieces")

    def forward(self, x: Tensor, tape: Tape) -> Tensor:
        x = Gelu.forward(self.dense.forward(x, tape), tape).float()
        return self.pieces.forward(self.norm.forward(x, tape), tape).float()

    def learn(self, x: Tensor, batch: Packed) -> tuple[Tensor, Tensor]:
        """The forward and the backward pass: each model's mean loss, and its gradient for x."""
        tape: Tape = deque()
        log_p = self.forward(x, tape).log_softmax(2)
        losses = -(log_p.gather(2, batch.answers) * batch.shares).sum((1, 2))
        # Cross-entropy's gradient for the logits is the probabilities, less one at the answer.
        d_logits = log_p.exp_().mul_(batch.shares).scatter_add_(2, batch.answers, -batch.shares)
        dy = self.norm.backward(self.pieces.backward(d_logits, tape).float(), tape)
        dy = Gelu.backward(dy.to(self.dense.transposed.dtype), tape)
        return losses, self.dense.backward(dy, tape).float()


class LanguageModel:
    """Models of one shape, on views of their weights."""

    def __init__(self, shape: Shape, weights: Mapping[str, Weights]) -> None:
        self.shape = shape
        self.embedding = Embedding(weights, shape)
        self.layers = [Layer(weights, shape, number) for number in range(shape.layers)]
        self.head = Head(weights, shape)

    def encode(
        self, batch: Packed, masks: DropoutMasks | None = None, tape: Tape = NO_TAPE
    ) -> Tensor:
        """The last hidden state of each target: [models, targets, hidden]."""
        x = self.embedding.forward(batch, None if masks is None else masks.hidden[0], tape)
        for layer in self.layers:
            x = layer.forward(x, batch, masks, tape)
        return x

    def learn(self, batch: Packed, masks: DropoutMasks | None) -> Tensor:
        """Write the gradients of each model's mean loss, and return those losses: [models]."""
        tape: Tape = deque()
        losses, dy = self.head.learn(self.encode(batch, masks, tape), batch)
        for layer in reversed(self.layers):
            dy = layer.backward(dy, batch, tape)
        self.embedding.backward(dy, batch, tape)
        return losses
