"""Calling a plain function on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

import loky
from loky.backend import get_context

from wuglab.sweep.engines import processes

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_MOST_CORES = 16
"""Unless more are asked for: each worker takes half a second to start."""


def on_cores(
    jobs: int | None, function: Callable[[Task], Answer], tasks: Iterable[Task]
) -> Iterator[Answer]:
    """`map` on so many cores, by default all. A task is made only a little before it is needed."""
    if (cores := jobs or min(_MOST_CORES, loky.cpu_count())) == 1:
        yield from map(function, tasks)
        return
    processes.allow_open_files(cores)
    pool = loky.ProcessPoolExecutor(
        cores,
        initializer=processes.enlist,
        initargs=(os.getpid(), get_context().Semaphore(0)),
        env=processes.thread_limits(1),
    )
    running: deque[Future[Answer]] = deque()

    def oldest() -> Answer:
        while not wait([running[0]], processes.POLL_SECONDS).done:
            pass
        return running.popleft().result()

    try:
        for task in tasks:
            with processes.uninterrupted():
                running.append(pool.submit(function, task))
            if len(running) > 3 * cores:
                yield oldest()
        while running:
            yield oldest()
    finally:
        with processes.uninterrupted():
            pool.shutdown(kill_workers=True)
