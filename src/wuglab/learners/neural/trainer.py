"""The training loop, for any objective and network, on a stack of models that share settings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Generic, Protocol, TypeVar

import torch
from numpy.random import Generator
from torch import Tensor

from wuglab.core.errors import InputError
from wuglab.learners.neural.dataset import Examples, Stream
from wuglab.learners.neural.hardware import CPU, DTYPES, ahead, is_gpu
from wuglab.learners.neural.recipe import TrainingSettings
from wuglab.learners.neural.step import Stack, Step
from wuglab.learners.neural.weights import Layout, copy_weights, round_up, zeros

Data = TypeVar("Data", bound=Examples)
Shown = TypeVar("Shown")

Objective = Callable[[Data, int], Shown]
"""What a model is shown at a step, and what it must predict: a batch, in its network's form."""


class Network(Protocol[Shown]):
    """A kind of model. The trainer owns the weights, and lends them as [models, rows, columns]."""

    draws_on_host: bool
    """Whether `initialise` wants weights in the host's memory, and may run in several threads."""

    def layout(self, vocabulary: int) -> Layout:
        """The weights that a model of so many pieces has."""

    def initialise(self, weights: Mapping[str, Tensor], vocabulary: int, rng: Generator) -> None:
        """Fill one model's zeroed weights. Pieces past its vocabulary must never be predicted."""

    def step(self, stack: Stack[Shown]) -> Step:
        """The quickest way to train these models on a CPU. It may be called in inference mode."""

    def gpu_step(self, stack: Stack[Shown]) -> Step:
        """The same on a GPU, checked against the CPU if `gpu.check` says that it needs to be."""


class Trainer(Generic[Data]):
    """A stack of models in training, one for each dataset. Each learns what it would alone."""

    def __init__(
        self,
        settings: TrainingSettings,
        network: Network[Shown],
        objective: Objective[Data, Shown],
        datasets: Sequence[Data],
        device: str,
    ) -> None:
        self.settings = settings
        self.network: Network[Any] = network
        self.device = torch.device(device)
        self.precision: str = settings.resolve(device).get("precision", settings.precision)
        # The longest runs lie first, so that the unfinished models are always the first rows.
        self.datasets = sorted(datasets, key=lambda each: -each.steps)
        self.layout = network.layout(round_up(max(each.vocabulary for each in datasets), 64))
        size = len(datasets), self.layout.width, torch.float32, self.device
        state = [zeros(*size) for _ in range(3)]
        dtype = DTYPES[self.precision]
        self._stack = Stack(settings, self.layout, dtype, self.datasets, objective, *state)
        self._stepper: Step | None = None
        self.losses = torch.zeros(len(datasets), self.datasets[0].steps, device=self.device)
        self.step = 0
        self._initialise()

    def _initialise(self) -> None:
        rows = torch.split(self._stack.exact, 1)

        def fill(row: Tensor, dataset: Data) -> Tensor:
            rng = dataset.rng(Stream.WEIGHTS)
            self.network.initialise(self.layout.views(row), dataset.vocabulary, rng)
            return row

        def on_host(dataset: Data) -> Any:
            return fill(zeros(1, self.layout.width, torch.float32, CPU), dataset).numpy()

        if is_gpu(self.device) and self.network.draws_on_host:
            for row, drawn in zip(rows, ahead(on_host, self.datasets), strict=True):
                row.copy_(torch.from_numpy(drawn))
        else:
            for row, dataset in zip(rows, self.datasets, strict=True):
                fill(row, dataset)

    def run(self) -> Iterator[int]:
        """Train to the end from the present step, yielding the number of steps done."""
        while self.step < self.datasets[0].steps:
            self._advance()
            yield self.step

    def run_with_pauses(self, epochs: Mapping[Data, Iterable[int]]) -> Iterator[tuple[Data, int]]:
        """Train from the start, yielding as each model completes each of its listed epochs."""
        pauses = defaultdict(list)
        for dataset, own in epochs.items():
            for epoch in sorted(own):
                pauses[epoch * dataset.steps_per_epoch].append((dataset, epoch))
        for step in chain([0], self.run()):
            yield from pauses.get(step, ())

    def _advance(self) -> None:
        if self._stepper is None:
            build = self.network.gpu_step if is_gpu(self.device) else self.network.step
            self._stepper = build(self._stack)
        losses = self._stepper.take(self.step)
        self.losses[: len(losses), self.step] = losses
        self.step += 1

    def state(self, to_write: bool = False) -> Stack[Any]:
        """The weights and moments after the last step. Say if you mean to write to them."""
        if to_write:
            self._stepper = None
        return self._stack

    def weights_of(self, dataset: Data) -> Tensor:
        """A copy of one model's weights, [1, width], in the layout of its own vocabulary."""
        row, layout = self.datasets.index(dataset), self.network.layout(dataset.vocabulary)
        flat = zeros(1, layout.width, torch.float32, self.device)
        copy_weights(self.layout.views(self.state().exact[row : row + 1]), layout.views(flat))
        if not flat.sum().isfinite():
            rate = self.settings.learning_rate
            raise InputError(f"Training diverged with a learning_rate of {rate}. Lower it.")
        return flat

    def losses_of(self, dataset: Data) -> list[float]:
        """One model's loss at each step so far; 0 where the step drew no target."""
        return self.losses[self.datasets.index(dataset), : min(self.step, dataset.steps)].tolist()
