"""What compiled code may use of this processor."""

from functools import cache

import numpy as np
from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]
from numba import config

Form = np.float32 | np.int32 | np.uint32
"""How a product's operands are packed into words of 32 bits. Its sums are always fp32.

Numba compiles once for each type, and the value is the number of operands in a word.
"""
EXACT: Form = np.float32(1)
ROUNDED: Form = np.int32(1)
"""A bf16, multiplied as an fp32."""
PAIRED: Form = np.uint32(2)
"""Two bf16s, which one instruction multiplies by two others."""


@cache
def features() -> frozenset[str]:
    """The instruction sets that numba compiles for, as LLVM names them."""
    try:
        listed = get_host_cpu_features().flatten() if config.ENABLE_AVX else ""
    except RuntimeError:  # LLVM cannot list them on some processors, none of them x86.
        listed = ""
    if config.CPU_FEATURES is not None:
        listed = config.CPU_FEATURES
    return frozenset(name[1:] for name in listed.split(",") if name.startswith("+"))


def bf16_form() -> Form:
    """`PAIRED` pays only on AMD's processors, which are the ones that have SSE4a."""
    return PAIRED if {"avx512bf16", "sse4a"} <= features() else ROUNDED
