"""Telling the user, once, why a learner's first use is slow. It loads no compiler."""

import logging
from collections.abc import Callable
from functools import cache

NOTICE = "Compiling a learner's code on first use, which takes some seconds."

_relay: Callable[[], object] | None = None


@cache
def announce() -> None:
    """Say that code is being compiled, unless this process has said so."""
    if _relay is None:
        logging.getLogger("wuglab.first_use").warning(NOTICE)
    else:
        _relay()


def relay_by(tell_parent: Callable[[], object]) -> None:
    """In a worker: leave the notice to the parent, which gives it once for all its workers."""
    global _relay
    _relay = tell_parent
