"""Running a batch of fits, in whichever process an engine has put it."""

import gc
import math
import platform
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from wuglab.learners.protocols import DeviceError, Overlaps
from wuglab.sweep.engines.processes import quick_turns
from wuglab.sweep.fits import Fit, Trial
from wuglab.sweep.given import Materials, stimuli_of
from wuglab.sweep.measurements import Learning, train
from wuglab.sweep.store import Outcome, Store, encode

Keep = Callable[[Outcome], None]

_PROGRAMS = ("wuglab", "torch", "tokenizers", "transformers", "numba", "numpy")


class Batch(NamedTuple):
    """Fits that one worker trains in turn or, on a GPU, as stacks of one variant."""

    design: Materials
    fits: Sequence[Fit]
    device: str = "cpu"
    threads: int = 1

    @property
    def cost(self) -> float:
        return sum(fit.cost for fit in self.fits)


def run_into_store(batch: Batch, store: Store) -> None:
    """Store a fit's trials as soon as it ends."""
    _run(batch, store.keep)


def run_and_return(batch: Batch) -> list[Outcome]:
    """For a worker that may not share the caller's disk."""
    outcomes: list[Outcome] = []
    _run(batch, outcomes.append)
    return outcomes


def failed(fit: Fit, cause: str, details: str = "") -> list[Outcome]:
    return [Outcome(trial.id, cause=cause, details=details) for trial in fit.trials]


class _Failure(NamedTuple):
    """An error without its frames, which would keep a GPU's memory from the next try."""

    kind: type[BaseException]
    cause: str
    details: str

    @classmethod
    def of(cls, error: BaseException) -> "_Failure":
        return cls(type(error), f"{type(error).__name__}: {error}", traceback.format_exc())

    def record(self, fits: Sequence[Fit], keep: Keep) -> None:
        for fit in fits:
            for outcome in failed(fit, self.cause, self.details):
                keep(outcome)


class _Stack:
    """Fits that train together, in three stages. After a failure, the later stages do nothing."""

    def __init__(self, batch: Batch, fits: Sequence[Fit]) -> None:
        self.batch, self.fits = batch, fits
        self.failure: _Failure | None = None
        self.setting_up: Future[None] | None = None
        self._learnings: deque[Learning] = deque()
        self._results: list[dict[str, dict[str, Any]]] = []
        self._runtime: Mapping[str, Any] = {}
        self._seconds = 0.0

    def run(self, keep: Keep) -> None:
        """All the stages, in this thread."""
        with self._recording(), self.fits[0].first.variant.data_files.watched() as data_files:
            self.set_up()
            self.train()
            self.measure()
        if not self.failure:
            self.hand_over(keep, data_files)

    def set_up(self, prepare: bool = False) -> None:
        with self._recording():
            for fit in self.fits:
                stimuli = stimuli_of(self.batch.design, fit.first.data)
                self._learnings.append(Learning(fit.trials, stimuli))
            if prepare:
                learners = [each.learner for each in self._learnings]
                learners[0].prepare_stack(learners, [each.examples() for each in self._learnings])

    def train(self) -> None:
        if self.failure:
            return
        if self.batch.device != "cpu":
            # An error or a first import can leave an earlier trainer in a cycle of references.
            # Its memory is needed now, and freeing its graphs during a capture would spoil that.
            gc.collect()
        with self._recording(timed=True):
            self._runtime = train(list(self._learnings), self.batch.device, self.batch.threads)

    def measure(self) -> None:
        """Each model's memory is let go as soon as it has been tested."""
        with self._recording(timed=True):
            while self._learnings:
                self._learnings[0].finish()
                self._results.append(self._learnings.popleft().results)

    def hand_over(self, keep: Keep, data_files: Mapping[str, str]) -> None:
        context = {"runtime": self._runtime, "versions": _versions(), "data_files": data_files}
        outcomes, cost = [], sum(fit.cost for fit in self.fits)
        with self._recording():
            for fit, results in zip(self.fits, self._results, strict=True):
                spent = self._seconds * (fit.cost / cost if cost else 1 / len(self.fits))
                for trial in fit.trials:
                    result = provenance(trial) | context | {"seconds": spent / len(fit.trials)}
                    outcomes.append(Outcome(trial.id, encode(result | results[trial.id]), spent))
        for outcome in () if self.failure else outcomes:
            keep(outcome)

    @contextmanager
    def _recording(self, timed: bool = False) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failure = _Failure.of(error)
            self._learnings.clear()
        self._seconds += timed * (time.perf_counter() - start)


def _run(batch: Batch, keep: Keep) -> None:
    fits = list(batch.fits)
    while fits:
        try:
            device, room, overlaps = _room(batch, fits[0])
            break
        except (Exception, SystemExit) as error:
            _Failure.of(error).record([fits.pop(0)], keep)
    else:
        return
    batch = batch._replace(device=device)
    waiting = deque(_Stack(batch, fits[at : at + room]) for at in range(0, len(fits), room))
    if overlaps and 1 < room < len(fits):
        _run_overlapping(waiting, keep)
    while waiting:
        (stack := waiting.popleft()).run(keep)
        _mend(stack, waiting, keep)


def _run_overlapping(waiting: deque[_Stack], keep: Keep) -> None:
    """While the GPU trains a stack, one thread sets up the next and another tests the last.

    Stacks of one are left waiting: a fit may fail for want of memory only if it had it all.
    """
    alone = []

    def finish(stack: _Stack) -> _Stack:
        stack.measure()
        if not stack.failure:
            stack.hand_over(keep, {})
        return stack

    with quick_turns(), ThreadPoolExecutor(1) as before, ThreadPoolExecutor(1) as after:
        testing: Future[_Stack] | None = None
        while waiting or testing:
            last, testing = testing, None
            for stack in islice(waiting, 2):
                stack.setting_up = stack.setting_up or before.submit(stack.set_up, prepare=True)
            if waiting and len(waiting[0].fits) == 1:
                alone.append(_Stack(waiting[0].batch, waiting.popleft().fits))
            elif waiting:
                stack = waiting.popleft()
                assert stack.setting_up is not None
                stack.setting_up.result()
                stack.train()
                if stack.failure:
                    _mend(stack, waiting, keep)
                else:
                    testing = after.submit(finish, stack)
            if last:
                _mend(last.result(), waiting, keep)
    waiting.extend(alone)


def _mend(stack: _Stack, waiting: deque[_Stack], keep: Keep) -> None:
    """Halving makes a stack fit in memory, and isolates a fit that fails in any stack."""
    if not (failure := stack.failure):
        return
    if issubclass(failure.kind, DeviceError):
        failure.record([fit for each in (stack, *waiting) for fit in each.fits], keep)
        waiting.clear()
    elif len(stack.fits) == 1:
        failure.record(stack.fits, keep)
    else:
        too_many = len(stack.fits) if issubclass(failure.kind, MemoryError) else math.inf
        again = _halves(stack)
        while waiting:
            other = waiting.popleft()
            again += _halves(other) if len(other.fits) >= too_many else [other]
        waiting.extend(again)


def _halves(stack: _Stack) -> list[_Stack]:
    half = len(stack.fits) // 2
    return [_Stack(stack.batch, fits) for fits in (stack.fits[:half], stack.fits[half:])]


def _room(batch: Batch, fit: Fit) -> tuple[str, int, bool]:
    """The device for a fit, how many like it fit there at once, and whether stacks may overlap."""
    if batch.device == "cpu" or not fit.first.variant.stacks:
        return "cpu", 1, False
    one = Learning(fit.trials, stimuli_of(batch.design, fit.first.data))
    device = one.learner.devices(batch.device)[0]
    if device == "cpu":
        return "cpu", 1, False
    # The files that a fit reads can be told from another's only if it runs alone.
    overlaps = isinstance(one.learner, Overlaps) and not fit.first.variant.data_files.names
    return device, max(1, one.learner.stack_size(one.learner, one.examples(), device)), overlaps


def provenance(trial: Trial) -> dict[str, Any]:
    """What a stored result says of its own origin."""
    return {
        "trial": trial.id,
        "fit": trial.fit,
        "learner": trial.variant.fingerprint,
        "traits": [name for name, value in trial.variant.traits._asdict().items() if value is True],
        "settings": trial.variant.settings,
        "data_set": trial.data._asdict() | {"sizes": dict(trial.data.sizes)},
        "repetitions": trial.repetitions,
        "after": trial.after,
        "initialisation": trial.initialisation,
        "learner_seed": trial.learner_seed,
    }


def _versions() -> dict[str, str]:
    loaded = {name: str(sys.modules[name].__version__) for name in _PROGRAMS if name in sys.modules}
    return loaded | {"Python": platform.python_version()}
