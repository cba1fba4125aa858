"""The engine for this machine: a worker process for each core, and one for each GPU."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager
from itertools import takewhile
from typing import NamedTuple

import loky
import psutil
from loky.backend import get_context

from wuglab.core.errors import InputError
from wuglab.design.stimuli import StringStimuli
from wuglab.learners import first_use
from wuglab.learners.protocols import TakesMemory
from wuglab.sweep.engines import processes
from wuglab.sweep.engines.packing import by_device, make_batches
from wuglab.sweep.engines.worker import Batch, failed, run_into_store
from wuglab.sweep.fits import Fit, Trial
from wuglab.sweep.given import Materials, stimuli_of
from wuglab.sweep.store import Store

_TRAINING_WORKER_BYTES = 1 << 30
"""The least that a worker which trains a network is taken to need."""
_STACKS = 16
"""A GPU's worker is given many at once, so that it can set up one while another trains."""
_KILLED = "Its worker died twice. It may have run out of memory, or been killed."

Ended = Generator[Sequence[Fit], None, None]


class Machine(NamedTuple):
    """The share of this machine that a sweep uses."""

    cores: int
    gpus: Sequence[str]
    threads: int

    @classmethod
    def for_sweep(
        cls, design: Materials, trials: Sequence[Trial], jobs: int | None, device: str
    ) -> "Machine":
        """`trials` is the whole plan, so that a resumed sweep computes as an unbroken one does."""
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs is {jobs}, but must be at least 1.")
        stacking = list({t.fit: t for t in trials if t.variant.stacks}.values())
        cores = jobs or loky.cpu_count()
        if not stacking:
            return cls(cores, [], 1)
        gpus = [name for name in stacking[0].variant.build().devices(device) if name != "cpu"]
        if len(stacking) == 1:
            return cls(cores, gpus, min(cores, loky.cpu_count()))
        if jobs:
            return cls(jobs, gpus, 1)
        each = _TRAINING_WORKER_BYTES if gpus else _worker_bytes(design, stacking)
        return cls(max(1, min(cores, psutil.virtual_memory().available // each)), gpus, 1)

    def queues(self, design: Materials, fits: Sequence[Fit]) -> tuple[list[Batch], list[Batch]]:
        """The batches for the GPUs, and those for the cores."""
        on_gpu, on_cpu = by_device(fits, bool(self.gpus))
        return (
            make_batches(design, on_gpu, self.gpus[0], len(self.gpus), stacks=_STACKS)
            if on_gpu
            else [],
            make_batches(design, on_cpu, "cpu", self.cores, self.threads),
        )


def _worker_bytes(design: Materials, trials: Sequence[Trial]) -> int:
    """The memory of a worker that trains the largest model on the largest data set."""
    data = max((t.data for t in trials), key=lambda d: (sum(n for _, n in d.sizes), d.types))
    stimuli, needs = stimuli_of(design, data), [_TRAINING_WORKER_BYTES]
    for variant in {trial.variant.training_digest: trial.variant for trial in trials}.values():
        learner = variant.build()
        if isinstance(learner, TakesMemory) and isinstance(stimuli, StringStimuli):
            needs.append(learner.peak_bytes(stimuli.training))
    return max(needs)


class _Worker:
    """A pool of one process, so that its death costs no other worker's fit."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.pool: loky.ProcessPoolExecutor | None = None
        self.compiles = get_context().Semaphore(0)
        """Released by the worker if it has to compile a learner."""

    def start(self, batch: Batch, store: Store) -> Future[None]:
        if self.pool is None:
            limits = processes.thread_limits(batch.threads)
            if batch.threads == 1:
                # Otherwise every tokenizer of a stack queues for the one thread, and takes longer.
                limits["TOKENIZERS_PARALLELISM"] = "false"
            self.pool = loky.ProcessPoolExecutor(
                1, initializer=processes.enlist, initargs=(os.getpid(), self.compiles), env=limits
            )
        future: Future[None] = Future()
        try:
            with processes.uninterrupted():
                future = self.pool.submit(run_into_store, batch._replace(device=self.device), store)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def stop(self) -> None:
        if self.pool is not None:
            self.pool.shutdown(kill_workers=True)
        self.pool = None


class Workers:
    """Worker processes that serve one sweep after another, since each takes a second to start."""

    def __init__(self) -> None:
        self._machine: Machine | None = None
        self._workers: list[_Worker] = []

    def of(self, machine: Machine, fits: int) -> list[_Worker]:
        """Enough for so many fits. Those of another share of the machine are stopped."""
        if machine != self._machine:
            self.close()
            self._machine, self._workers = machine, [_Worker(gpu) for gpu in machine.gpus]
        wanted = len(machine.gpus) + min(machine.cores, fits)
        self._workers += [_Worker("cpu") for _ in range(wanted - len(self._workers))]
        return self._workers

    def close(self) -> None:
        _stop(self._workers)


@contextmanager
def local_engine(
    design: Materials, store: Store, machine: Machine, shared: Workers | None = None
) -> Iterator[Callable[[Sequence[Fit]], Ended]]:
    """A function that runs fits into the store. Its workers end with the block, unless `shared`."""
    # loky replaces a worker whose memory has grown, as loading torch makes it, and says so.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while", module="loky")
    own = Workers()

    def run(fits: Sequence[Fit]) -> Ended:
        return _run((shared or own).of(machine, len(fits)), *machine.queues(design, fits), store)

    with closing(own):
        yield run


def run_locally(design: Materials, fits: Sequence[Fit], store: Store, machine: Machine) -> Ended:
    """Run fits into the store, and yield them as they end. No worker outlives the call."""
    with local_engine(design, store, machine) as run:
        yield from run(fits)


def _run(
    workers: list[_Worker], for_gpus: list[Batch], for_cores: list[Batch], store: Store
) -> Ended:
    on_gpus, on_cores = deque(for_gpus), deque(for_cores)
    queues = {worker: on_cores if worker.device == "cpu" else on_gpus for worker in workers}
    processes.allow_open_files(len(workers))
    running: dict[Future[None], tuple[_Worker, Batch]] = {}
    orphaned: set[str] = set()
    idle = list(workers)
    try:
        while running or on_gpus or on_cores:
            for worker in list(idle):
                if queues[worker]:
                    batch = queues[worker].popleft()
                    running[worker.start(batch, store)] = worker, batch
                    idle.remove(worker)
            done = wait(running, processes.POLL_SECONDS, FIRST_COMPLETED).done
            if any(worker.compiles.acquire(False) for worker, _ in running.values()):
                first_use.announce()
            for future in done:
                worker, batch = running.pop(future)
                idle.insert(0, worker)
                try:
                    future.result()
                except BrokenExecutor:
                    worker.stop()
                    yield _recover(batch, queues[worker], store, orphaned)
                else:
                    yield batch.fits
            for future, (worker, batch) in running.items():
                if worker.device != "cpu" and (ended := _stored(batch.fits, store)):
                    running[future] = worker, batch._replace(fits=batch.fits[len(ended) :])
                    yield ended
    finally:
        _stop(worker for worker, _ in running.values())


def _stop(workers: Iterable[_Worker]) -> None:
    with processes.uninterrupted():
        for worker in workers:
            worker.stop()


def _stored(fits: Sequence[Fit], store: Store) -> list[Fit]:
    """The first fits of a long batch, as far as they have ended."""
    return list(takewhile(lambda fit: all(store.has(trial.id) for trial in fit.trials), fits))


def _recover(batch: Batch, queue: deque[Batch], store: Store, orphaned: set[str]) -> list[Fit]:
    """Queue what a dead worker left, in halves, and return the fits that have ended.

    A fit fails only when it has been alone in a dying worker twice.
    """
    left = [fit for fit in batch.fits if not _stored([fit], store)]
    if len(batch.fits) == 1 and left:
        if left[0].first.fit in orphaned:
            for outcome in failed(left.pop(), _KILLED):
                store.keep(outcome)
        orphaned.add(batch.fits[0].first.fit)
    halves = left[len(left) // 2 :], left[: len(left) // 2]
    queue.extendleft(batch._replace(fits=half) for half in halves if half)
    return [fit for fit in batch.fits if fit not in left]
