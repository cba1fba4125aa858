"""What worker processes need of the operating system: to stop at Ctrl-C, at once and quietly."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil

from wuglab.learners import first_use

POLL_SECONDS = 0.2
"""On Windows, Ctrl-C does not end a wait that has no time limit."""
_FILES_A_WORKER = 32
_THREADED = ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block ends, and keep it from the processes that start in it.

    A terminal sends Ctrl-C to workers too, and one that is still loading would print a traceback.
    """
    pressed = []
    try:
        with ExitStack() as undo:
            in_main = threading.current_thread() is threading.main_thread()
            if in_main and callable(signal.getsignal(signal.SIGINT)):
                handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
                undo.callback(signal.signal, signal.SIGINT, handler)
            if sys.platform == "win32":
                import ctypes

                ignore = ctypes.windll.kernel32.SetConsoleCtrlHandler
                ignore(None, True)
                undo.callback(ignore, None, False)
            else:
                from multiprocessing import resource_tracker

                # The first worker would start it, and starting it lifts the mask.
                resource_tracker.ensure_running()
                mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            yield
    finally:
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def quick_turns() -> Iterator[None]:
    """Python lets a busy thread keep its lock for 5 ms, which one that feeds a GPU cannot spare."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def allow_open_files(workers: int) -> None:
    """Each worker holds pipes and semaphores, and macOS allows only 256 unless it is asked."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < (wanted := 256 + _FILES_A_WORKER * workers):
            with suppress(ValueError, OSError):
                allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that holds a worker's libraries to so many threads."""
    return {f"{name}_NUM_THREADS": str(threads) for name in _THREADED}


def enlist(parent: int, compiles: Any) -> None:
    """In a worker: leave Ctrl-C, output and notices to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    first_use.relay_by(compiles.release)
    with suppress(OSError):  # A program with no console, on Windows, has neither stream.
        os.dup2(2, 1)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(pid: int) -> None:
    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)
