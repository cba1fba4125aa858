"""What a model of clusters gives the search.

A model is a `NamedTuple` of arrays and numbers, with one function registered by `scores`. Each
item has a row of integers, and all that the model knows of a cluster is the sum of its items'
rows, its size and any one member. So adding, removing and merging are sums and differences.
"""

import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import overload
from numpy.typing import NDArray

from wuglab.core.seeds import digest
from wuglab.learners.compiling import cached_njit, source_mark

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, and counting references to their arrays would double their time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}

_MODEL_MARKS: dict[type, str] = {}

unsigned: Any = np.uint64
"""As an index it needs no test for a negative value, which matters in the hottest loops."""


class Marker(NamedTuple):
    """Item 0 is no datum, but marks the cluster of the noise, which the model scores apart.

    An item that fits a rule could also be noise. The most probable single partition counts only
    one of the two, so it would keep a few items that share something by chance and call the rest
    noise. Partitions are therefore ranked with a charge for each item in the noise.
    """

    charge: float
    charged: Callable[[float], Any]
    """A charge → the model whose log probabilities are lower by it for each item in the noise."""


class Problem(NamedTuple):
    """Items to be clustered."""

    model: Any
    statistics: Array
    """(items, any width), int64 or uint64. Sums that may overflow, such as hashes, need uint64."""
    features: Array
    """(items, columns), small integers from 0. A cluster is tried split by each column, and items
    that agree in columns are tried together. Features guide the search and never change a score."""
    blocks: Array
    """(items,) integers. Items of different blocks never share a cluster."""
    weights: Array | None = None
    """(items,) integers, where an item stands for several that stay together; 1 by default."""
    marker: Marker | None = None
    """Any item may be noise, so with a marker there must be one block."""


def log_marginal(
    model: Any, table: Array, first: int, second: int, size: int, member: int
) -> float:
    """The log likelihood of the cluster whose statistics are `table[first] + table[second]`.

    Its items are of one block, weigh `size` in all, and include number `member`. The answer may
    be -inf, though not for a single item, nor for a part of a cluster that is possible.
    """
    raise TypeError("log_marginal can only be called from compiled code.")


def scores(model_type: type) -> Callable[[Function], Function]:
    """Register a function as the `log_marginal` of a model. It must allocate no array."""

    def register(function: Function) -> Function:
        def choose(model: Any, table: Any, first: Any, second: Any, size: Any, member: Any) -> Any:
            return function if getattr(model, "instance_class", None) is model_type else None

        options: Any = _OPTIONS | {"forceinline": True}
        overload(log_marginal, jit_options=options, strict=False)(choose)
        source = Path(inspect.getfile(function)).read_text("utf-8")
        _MODEL_MARKS[model_type] = digest(source, source_mark(function.__module__))[:10]
        return function

    return register


def kernel(function: Function) -> Function:
    """Compile a function that allocates no array and is called from compiled code."""
    source_mark(function.__module__)  # Now, in case the package is upgraded while this runs.
    return cast(Function, njit(forceinline=False, **_INNER)(function))


def inlined(function: Function) -> Function:
    """A `kernel` that is short or hot enough to be compiled into its callers."""
    return cast(Function, njit(forceinline=True, **_INNER)(function))


def merged(function: Function) -> Function:
    """A long `kernel` with one caller. It is pasted there, so as not to be optimised twice."""
    return cast(Function, njit(inline="always", **_INNER)(function))


@cache
def compiled(function: Any, model_type: Any) -> Any:
    """A `kernel` as Python can call it on one kind of model, cached on disk.

    The search does not import the model. So each model gets its own copy of the function, named
    after the model's source.
    """
    source = function.py_func
    copy = FunctionType(source.__code__, source.__globals__, source.__name__)
    copy.__qualname__ = f"{source.__name__}_{model_type.__name__}_{_MODEL_MARKS[model_type]}"
    return cached_njit(**_OPTIONS)(copy)
