"""Before a GPU is trusted, the CPU repeats its first steps of real training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.linalg import vector_norm

from wuglab.learners.neural.gpu.cuda import has_values
from wuglab.learners.neural.step import Stack, Step
from wuglab.learners.protocols import DeviceError

CHECKED_STEPS = 3
"""The first runs operation by operation, and the others replay its graph."""
MOST_TRIES = 12
TOLERANCE = {torch.float32: 0.01, torch.bfloat16: 0.05}
"""As a share of the loss, and of what a step changes."""
ROUNDING = 3e-5
"""A change of less than this share of a value is partly lost when it is added in fp32."""
PARTS = "loss", "weights", "mean gradient", "mean squared gradient"

_trusted: dict[tuple[object, ...], int] = {}
"""For each device and set of settings, the weights in the largest stack that passed the check."""


def needs_check(stack: Stack[Any]) -> bool:
    return has_values(stack.exact.device) and _trusted.get(_way(stack), 0) < stack.exact.numel()


def _way(stack: Stack[Any]) -> tuple[object, ...]:
    return stack.exact.device, stack.dtype, repr(stack.settings), *stack.layout.sizes


class CheckedStep:
    """A step that raises `DeviceError` unless its first results are the CPU's.

    The CPU follows one model at each step: the first, the last, and one between. It starts each
    time from the device's own state, so that rounding does not build up.
    """

    def __init__(self, stack: Stack[Any], step: Step, on_cpu: Callable[[Stack[Any]], Step]) -> None:
        self.stack, self.step, self.on_cpu = stack, step, on_cpu
        self.passed = self.tries = 0

    def take(self, step: int) -> Tensor:
        if self.passed == CHECKED_STEPS or self.tries == MOST_TRIES:
            return self.step.take(step)
        last = self.stack.unfinished(step) - 1
        row = (0, last, last // 2)[self.tries % 3]
        self.tries += 1
        before = self.stack.one(row).copy_on_cpu()
        losses = self.step.take(step)
        expected = self._repeat(before, step, torch.float32)
        # A model that diverges on the CPU too, or has nothing to predict, tells nothing.
        if expected[0] != 0 and all(each.sum().isfinite() for each in expected):
            found = [losses[row], *self.stack.one(row).state]
            self._compare(step, before, found, expected)
            self.passed += 1
        if self.passed == CHECKED_STEPS:
            _trusted[_way(self.stack)] = self.stack.exact.numel()
        return losses

    def _repeat(self, before: Stack[Any], step: int, dtype: torch.dtype) -> list[Tensor]:
        stack = replace(before.copy_on_cpu(), dtype=dtype)
        return [self.on_cpu(stack).take(step), *stack.state]

    def _compare(
        self, step: int, before: Stack[Any], found: Sequence[Tensor], expected: Sequence[Tensor]
    ) -> None:
        gaps, dtype = _gaps(before, found, expected), self.stack.dtype
        allowed = torch.full_like(gaps, TOLERANCE[dtype])
        if dtype != torch.float32 and not (gaps <= allowed).all():
            # Some networks magnify rounding, which is no fault of the device's.
            rounding = _gaps(before, self._repeat(before, step, dtype), expected)
            allowed = allowed.fmax(10 * rounding)
        for part, gap, most in zip(PARTS, gaps.tolist(), allowed.tolist(), strict=True):
            if not gap <= most:
                raise DeviceError(
                    f"{self.stack.exact.device} does not train as the CPU does: at step {step + 1} "
                    f"a model's {part} differed by {gap:.1%}, and rounding explains {most:.1%}. "
                    "Nothing from that step on was kept. Use the device cpu, or try precision fp32 "
                    "or another build of torch (see docs/install.md)."
                )


def _gaps(before: Stack[Any], found: Sequence[Tensor], expected: Sequence[Tensor]) -> Tensor:
    """For each of the `PARTS`, the error as a share of the step's effect."""
    # A loss near 0 is a small difference of large logits.
    gaps = [(found[0].cpu() - expected[0]).abs().sum() / expected[0].sum().clamp(min=1)]
    # Adam moves a weight at full speed even if its gradient is mere rounding. Those count little.
    emphases: tuple[Tensor | int, ...] = expected[2], 1, 1
    for old, new, right, emphasis in zip(
        before.state, found[1:], expected[1:], emphases, strict=True
    ):
        error, effect, size = (
            vector_norm(each * emphasis) for each in (new.cpu() - right, right - old, right)
        )
        gaps.append(error / (effect + ROUNDING * size) if error else error)
    return torch.stack(gaps)
