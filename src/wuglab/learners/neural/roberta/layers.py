"""The network's parts, each with its forward and its backward pass.

A forward pass puts on the tape what its backward pass will take off. A backward pass is given
the loss's gradient `dy` for the part's output; it writes its weights' gradients in place, and
returns the gradient for its input. Values are [models, rows, features] unless marked.
"""

from collections import deque
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from wuglab.learners.neural.hardware import product, transposed_product
from wuglab.learners.neural.roberta.packing import Packed
from wuglab.learners.neural.weights import Weights

Tape = deque[Any]
aten = torch.ops.aten


class Linear:
    """y = x Wᵀ + b, in the precision of the products."""

    def __init__(self, weights: Mapping[str, Weights], name: str) -> None:
        self.weight, self.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        self.transposed = self.weight.rounded.mT

    def forward(self, x: Tensor, tape: Tape) -> Tensor:
        x = x.to(self.transposed.dtype)
        tape.append(x)
        return product(x, self.transposed, self.bias.rounded)

    def backward(self, dy: Tensor, tape: Tape) -> Tensor:
        x = tape.pop()
        self.bias.gradient.copy_(dy.sum(1, keepdim=True))
        dy = dy.to(x.dtype)
        transposed_product(dy, x, out=self.weight.gradient)
        return product(dy, self.weight.rounded)


class Norm:
    """Layer norm, in fp32."""

    def __init__(self, weights: Mapping[str, Weights], name: str, epsilon: float) -> None:
        self.gain, self.bias = weights[f"{name}.gain"], weights[f"{name}.bias"]
        self.epsilon = epsilon

    def forward(self, x: Tensor, tape: Tape) -> Tensor:
        z, mean, inverse_sd = torch.native_layer_norm(x, x.shape[2:], None, None, self.epsilon)
        tape.append((x, z, mean, inverse_sd))
        return torch.addcmul(self.bias.exact, z, self.gain.exact)

    def backward(self, dy: Tensor, tape: Tape) -> Tensor:
        x, z, mean, inverse_sd = tape.pop()
        self.gain.gradient.copy_(z.mul_(dy).sum(1, keepdim=True))
        self.bias.gradient.copy_(dy.sum(1, keepdim=True))
        dx: Tensor = aten.native_layer_norm_backward.default(
            dy * self.gain.exact, x, x.shape[2:], mean, inverse_sd, None, None, (True, False, False)
        )[0]
        return dx


class Gelu:
    """x Φ(x), with the exact normal distribution."""

    @staticmethod
    def forward(x: Tensor, tape: Tape) -> Tensor:
        tape.append(x)
        return torch.nn.functional.gelu(x)

    @staticmethod
    def backward(dy: Tensor, tape: Tape) -> Tensor:
        dx: Tensor = aten.gelu_backward.default(dy, tape.pop())
        return dx


class Dropout:
    """Multiplies by factors drawn beforehand, or does nothing where there are none."""

    @staticmethod
    def forward(x: Tensor, factors: Tensor | None, tape: Tape) -> Tensor:
        tape.append(factors)
        return x if factors is None else x * factors

    @staticmethod
    def backward(dy: Tensor, tape: Tape) -> Tensor:
        factors = tape.pop()
        return dy if factors is None else dy * factors


class Attention:
    """softmax(Q Kᵀ / √size) V within each sentence, in fp32."""

    def __init__(self, head_size: int) -> None:
        self.size = head_size
        self.scale = head_size**-0.5

    def forward(self, x: Tensor, batch: Packed, factors: Tensor | None, tape: Tape) -> Tensor:
        grids, length, _ = batch.key_bias.shape
        slots = self._move(x.float(), batch.three_parts.to_grid)
        query, key, value = slots.view(3, grids, length, self.size).unbind()
        # [grids, key, query]: on short sentences, softmax is quicker along the middle axis.
        attention = torch.baddbmm(batch.key_bias, key, query.mT, alpha=self.scale).softmax(1)
        kept = Dropout.forward(attention, factors, tape)
        tape.append((query, key, value, attention, kept))
        return self._move(kept.mT.bmm(value), batch.one_part.to_rows).view(*x.shape[:2], -1)

    def backward(self, dy: Tensor, batch: Packed, tape: Tape) -> Tensor:
        query, key, value, attention, kept = tape.pop()
        d_result = self._move(dy.float(), batch.one_part.to_grid).view_as(value)
        d_attention = Dropout.backward(value.bmm(d_result.mT), tape)
        d_logits = d_attention.sub_((d_attention * attention).sum(1, keepdim=True))
        d_logits.mul_(attention).mul_(self.scale)
        d_slots = value.new_empty(3, *value.shape)
        d_query, d_key, d_value = d_slots.unbind()
        torch.bmm(d_logits.mT, key, out=d_query)
        torch.bmm(d_logits, query, out=d_key)
        torch.bmm(kept, d_result, out=d_value)
        return self._move(d_slots, batch.three_parts.to_rows).view(*dy.shape[:2], -1)

    def _move(self, vectors: Tensor, index: Tensor) -> Tensor:
        return vectors.view(-1, self.size).index_select(0, index)


def select_rows(x: Tensor, index: Tensor) -> Tensor:
    """Some rows of each model, by their number in the whole stack."""
    return x.flatten(0, 1).index_select(0, index).view(len(x), -1, x.shape[2])


def sum_into_rows(x: Tensor, index: Tensor, rows: int) -> Tensor:
    """The backward pass of `select_rows`: add each row of x to the row that `index` names."""
    total = x.new_zeros(len(x) * rows, x.shape[2], dtype=torch.float32)
    return total.index_add_(0, index, x.flatten(0, 1).float()).view(len(x), rows, -1)
