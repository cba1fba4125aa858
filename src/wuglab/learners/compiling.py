"""Compiling a learner's loops with numba."""

import gc
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit
from numba.core import event

from wuglab.learners import first_use
from wuglab.learners.versions import code_digest

Compiler = Callable[[Callable[..., Any]], Callable[..., Any]]


def cached_njit(**options: Any) -> Compiler:
    """`numba.njit`, cached on disk if there is a folder to write to, and else in each process.

    numba notices an edit only in a function's own file, and would go on running the old code of a
    function or constant from another. So the cache's files are named after `source_mark` too.
    """

    def compiler(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{source_mark(function.__module__)}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # "No locator available": the install and the home are read-only.
            return njit(**options)(function)

    return compiler


@cache
def source_mark(module: str) -> str:
    """A short digest of a module and of those that it imports, as they were when first asked."""
    return code_digest(module)[:10]


class _WhileCompiling(event.Listener):  # type: ignore[misc]
    """Explains the wait, and pauses the garbage collector, which would add a tenth to it."""

    def __init__(self) -> None:
        self._paused_for: Any = None

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if str(dispatcher.py_func.__module__).startswith("wuglab."):
            first_use.announce()
            if gc.isenabled():
                self._paused_for = started.data
                gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _WhileCompiling())
