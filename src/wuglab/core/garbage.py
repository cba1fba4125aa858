"""Keeping Python's garbage collector from slowing a job that builds many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 1000


@contextmanager
def few_full_collections() -> Iterator[None]:
    """Make collections of the oldest generation rare. Young garbage is freed as usual.

    A full collection reads every object of a word list, frees none, and in all would take a fifth
    of the time.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _RARELY))
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)
