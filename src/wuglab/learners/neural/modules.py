"""Any `nn.Module` as a network for the trainer, with autograd for its backward pass.

The module is called with what the objective returns for a step, and returns the mean loss. It may
use torch's random numbers, as `nn.Dropout` and the usual initialisers do: they are seeded from the
dataset's seed and the step. Only its parameters are saved, so its buffers must be constants.
The objective runs in inference mode, so it should return arrays, of which the module makes tensors.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, Generic, TypeVar

import torch
from numpy.random import Generator
from torch import Tensor, nn

from wuglab.learners.neural.gpu.adam import StackedAdam
from wuglab.learners.neural.gpu.check import CHECKED_STEPS, CheckedStep, needs_check
from wuglab.learners.neural.hardware import CPU
from wuglab.learners.neural.step import Backward, PlainStep, Stack, Step
from wuglab.learners.neural.weights import Layout, Weights

Module = TypeVar("Module", bound=nn.Module)


class ModuleNetwork(Generic[Module]):
    """The models of one trainer. They take turns within a step, each with its own module."""

    draws_on_host = False

    def __init__(self, build: Callable[[int], Module]) -> None:
        """`build` makes a module for a vocabulary. No weight may shrink as the vocabulary grows."""
        self.build = build
        self._modules: list[Module] = []

    def layout(self, vocabulary: int) -> Layout:
        """Weight decay applies to the matrices, and not to vectors such as biases."""
        with _seeded(0, CPU):
            weights = dict(self.build(vocabulary).named_parameters())
        return Layout(
            {name: _size(weight) for name, weight in weights.items() if weight.dim() > 1},
            {name: _size(weight) for name, weight in weights.items() if weight.dim() < 2},
        )

    def initialise(self, weights: Mapping[str, Tensor], vocabulary: int, rng: Generator) -> None:
        """The module's own initial weights, drawn on the CPU so that every device starts alike."""
        with torch.inference_mode(False), _seeded(int(rng.integers(2**32)), CPU):
            module = self.build(vocabulary).to(next(iter(weights.values())).device)
        for place, weight in zip(_places(module, weights), module.parameters(), strict=True):
            place.copy_(weight.detach())
        self._modules.append(module.train())

    def step(self, stack: Stack[Any]) -> Step:
        return PlainStep(stack, partial(_backward, self._modules))

    def gpu_step(self, stack: Stack[Any]) -> Step:
        if needs_check(first := stack.one(0)):
            self._check(first)
        return PlainStep(stack, partial(_backward, self._modules), StackedAdam)

    def _check(self, first: Stack[Any]) -> None:
        """Check one model without dropout, which differs between devices. Then undo its steps."""
        module, saved = self._modules[0], first.copy_on_cpu()
        with torch.inference_mode(False), _seeded(0, CPU):
            twin = self.build(saved.datasets[0].vocabulary).cpu().eval()
        for part in module.eval().modules():
            if isinstance(part, nn.RNNBase):
                part.train()  # cuDNN has no backward pass otherwise.
        on_gpu = PlainStep(first, partial(_backward, [module]), StackedAdam)
        on_cpu = partial(PlainStep, backward=partial(_backward, [twin]))
        checked = CheckedStep(first, on_gpu, on_cpu)
        for step in range(min(CHECKED_STEPS, first.datasets[0].steps)):
            checked.take(step)
        module.train()
        for ours, theirs in zip(first.state, saved.state, strict=True):
            ours.copy_(theirs)

    def load(self, vocabulary: int, flat: Tensor) -> Module:
        """A new module, ready to be tested, with the weights that `Trainer.weights_of` gave."""
        with torch.inference_mode(False), _seeded(0, CPU):
            module = self.build(vocabulary).to(flat.device).requires_grad_(False)
        places = _places(module, self.layout(vocabulary).views(flat))
        _copy(places, list(module.parameters()))
        return module.eval()


def _backward(modules: Sequence[nn.Module], weights: Mapping[str, Weights]) -> Backward[Any]:
    some = next(iter(weights.values())).rounded
    models = [
        _Bound(module, {name: Weights(*(t[at, None] for t in w)) for name, w in weights.items()})
        for at, module in enumerate(modules[: len(some)])
    ]

    def step(batches: Sequence[Any], rngs: Sequence[Generator]) -> Tensor:
        turns = zip(models, batches, rngs, strict=True)
        return torch.stack([model.learn(batch, rng) for model, batch, rng in turns])

    return step


class _Bound:
    """A module, and where its weights and their gradients lie in the trainer's buffers."""

    def __init__(self, module: nn.Module, weights: Mapping[str, Weights]) -> None:
        self.module, self.parameters = module, list[Tensor](module.parameters())
        self.exact = _places(module, {name: each.exact for name, each in weights.items()})
        self.gradients = _places(module, {name: each.gradient for name, each in weights.items()})

    def learn(self, batch: Any, rng: Generator) -> Tensor:
        device, is_bf16 = self.exact[0].device, self.gradients[0].dtype == torch.bfloat16
        # Copied, not shared: cuDNN moves a recurrent layer's weights to memory of its own.
        with torch.no_grad():
            _copy(self.exact, self.parameters)
        with torch.inference_mode(False), _seeded(int(rng.integers(2**32)), device):
            with torch.autocast(device.type, torch.bfloat16) if is_bf16 else nullcontext():
                loss: Tensor = self.module(batch)
            gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        _copy(gradients, self.gradients)
        return loss.detach().float()


def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _size(weight: Tensor) -> tuple[int, int]:
    rows = len(weight) if weight.dim() > 1 else 1
    return rows, weight.numel() // rows


def _places(module: nn.Module, weights: Mapping[str, Tensor]) -> list[Tensor]:
    """For each parameter, a view of one model's [1, rows, columns], which may be padded."""
    places = []
    for name, weight in module.named_parameters():
        rows, columns = _size(weight)
        places.append(weights[name][0, :rows, :columns].view(weight.shape))
    return places


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's random numbers on a device, and leave the caller's as they were."""
    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield
