"""`roberta.network`, put together from the compiled parts."""

import numpy as np

from wuglab.learners.neural.dataset import Batch, Integers, positions_in
from wuglab.learners.neural.one_core import loops
from wuglab.learners.neural.one_core.layers import (
    Attention,
    Dropout,
    Gelu,
    Linear,
    Norm,
    Parts,
    add_up,
)
from wuglab.learners.neural.one_core.loops import Floats
from wuglab.learners.neural.one_core.pieces import TiedEmbeddings
from wuglab.learners.neural.roberta.packing import DropoutBits


class Layer:
    def __init__(self, parts: Parts, number: int) -> None:
        self.number, self.is_last = number, number == parts.shape.layers - 1
        names = "query_key_value", "attention_output", "intermediate", "output"
        self.linears = [Linear(parts, f"{number}.{name}") for name in names]
        self.query_key_value, self.attention_output, self.intermediate, self.output = self.linears
        self.attention, self.gelu = Attention(parts.shape), Gelu()
        self.attention_dropout, self.output_dropout = Dropout(), Dropout()
        self.attention_norm = Norm(parts, f"{number}.attention_norm")
        self.output_norm = Norm(parts, f"{number}.output_norm")

    def forward(self, x: Floats, batch: Batch, bits: DropoutBits) -> Floats:
        kept, threshold = batch.targets if self.is_last else slice(None), bits.threshold
        on_result, on_output = (bits.hidden[2 * self.number + at][kept] for at in (1, 2))
        y = self.query_key_value.forward(x)
        y = self.attention.forward(y, batch.lengths, bits.attention[self.number], threshold)
        y = self.attention_output.forward(y[kept])
        y = self.attention_dropout.forward(y, on_result, threshold)
        y += x[kept]
        x = self.attention_norm.forward(y)
        y = self.output.forward(self.gelu.forward(self.intermediate.forward(x)))
        y = self.output_dropout.forward(y, on_output, threshold)
        y += x
        return self.output_norm.forward(y)

    def backward(self, dy: Floats, batch: Batch) -> Floats:
        dx = self.output_norm.backward(dy)
        dy = self.gelu.backward(self.output.backward(self.output_dropout.backward(dx)))
        dx = self.attention_norm.backward(self.intermediate.backward(dy, plus=dx))
        dy = self.attention_output.backward(self.attention_dropout.backward(dx))
        if self.is_last:
            both = np.zeros((2, len(batch.ids), dx.shape[1]), np.float32)
            both[:, batch.targets] = dx, dy
            dx, dy = both
        return self.query_key_value.backward(self.attention.backward(dy), plus=dx)


class Embedding:
    def __init__(self, parts: Parts) -> None:
        self.weights, self.gradients = parts.weights, parts.gradients
        self.norm, self.dropout = Norm(parts, "embedding.norm"), Dropout()

    def forward(self, batch: Batch, bits: DropoutBits) -> Floats:
        self.positions = positions_in(batch.lengths)
        x = self.weights["pieces.weight"][batch.ids] + self.weights["segment.weight"]
        x += self.weights["positions.weight"][self.positions]
        return self.dropout.forward(self.norm.forward(x), bits.hidden[0], bits.threshold)

    def backward(self, dy: Floats) -> Floats:
        """Returns the gradient for each row's piece."""
        dx = self.norm.backward(self.dropout.backward(dy))
        add_up(dx, self.gradients["segment.weight"])
        loops.add_rows(dx, self.positions, self.gradients["positions.weight"])
        return dx


class Head:
    def __init__(self, parts: Parts) -> None:
        self.dense, self.gelu = Linear(parts, "head.dense"), Gelu()
        self.norm, self.pieces = Norm(parts, "head.norm"), TiedEmbeddings(parts)

    def transform(self, x: Floats) -> Floats:
        return self.norm.forward(self.gelu.forward(self.dense.forward(x)))

    def learn(self, x: Floats, answers: Integers) -> tuple[float, Floats]:
        """The forward and the backward pass: the mean loss, and its gradient for x."""
        loss, dy = self.pieces.learn(self.transform(x), answers)
        return loss, self.dense.backward(self.gelu.backward(self.norm.backward(dy)))


class LanguageModel:
    def __init__(self, parts: Parts) -> None:
        self.embedding, self.head = Embedding(parts), Head(parts)
        self.layers = [Layer(parts, number) for number in range(parts.shape.layers)]

    def learn(self, batch: Batch, bits: DropoutBits) -> float:
        """Find the gradients of the mean loss, and return it. The batch has a target."""
        x = self.embedding.forward(batch, bits)
        for layer in self.layers:
            x = layer.forward(x, batch, bits)
        loss, dy = self.head.learn(x, batch.answers)
        for layer in reversed(self.layers):
            dy = layer.backward(dy, batch)
        self.head.pieces.add_inputs(self.embedding.backward(dy), batch.ids)
        return loss

    def squares(self) -> float:
        """The sum of the squares of the gradients of the matrices and the pieces."""
        linears = [self.head.dense, *(each for layer in self.layers for each in layer.linears)]
        return sum(each.squares for each in linears) + self.head.pieces.squares
