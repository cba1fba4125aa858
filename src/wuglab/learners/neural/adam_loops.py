"""Adam on one CPU core, as compiled loops.

The update is bound by memory. Torch needs a pass to widen a bf16 gradient, one to update and one
to round the weights; these loops need one in all. NumPy has no bf16, so such a value is a uint16:
the upper half of the bits of an fp32.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy import float32, uint32
from numpy.typing import NDArray

from wuglab.learners.compiling import cached_njit

Floats = NDArray[float32]
Halves = NDArray[np.uint16]

# Unless told otherwise, numba gives a function the `fastmath` of the first code to call it.
compiled = cached_njit(error_model="numpy", fastmath=False)
summing = cached_njit(fastmath={"reassoc", "contract"})


def as_fp32(value: Any) -> float32:
    """An fp32 or a bf16, as an fp32. Only compiled code can call this."""
    raise NotImplementedError


@overload(as_fp32)
def _as_fp32(value):  # type: ignore[no-untyped-def]
    if value == types.float32:
        return lambda value: value
    return lambda value: uint32(uint32(value) << 16).view(float32)


@compiled
def _adam(
    weight: float32, gradient: float32, mean: float32, square: float32, constants: Any
) -> tuple[float32, float32, float32]:
    clip, shrink, rate, correction, mean_gain, square_gain, epsilon = constants
    gradient *= clip
    mean += mean_gain * (gradient - mean)
    square += square_gain * (gradient * gradient - square)
    return weight * shrink - rate * mean / (np.sqrt(square) * correction + epsilon), mean, square


@compiled
def update_fp32(
    exact: Floats, gradient: Floats, mean: Floats, square: Floats, constants: Any
) -> None:
    for i in range(len(exact)):
        exact[i], mean[i], square[i] = _adam(exact[i], gradient[i], mean[i], square[i], constants)


@compiled
def update_bf16(
    exact: Floats, rounded: Halves, gradient: Halves, mean: Floats, square: Floats, constants: Any
) -> None:
    for i in range(len(exact)):
        new = _adam(exact[i], as_fp32(gradient[i]), mean[i], square[i], constants)
        exact[i], mean[i], square[i] = new
        bits = float32(new[0]).view(uint32)  # To the nearest bf16, and to the even one of two.
        rounded[i] = uint32(bits + uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16


@summing
def squares(gradient: Floats | Halves) -> float32:
    """The sum of the squares."""
    total = float32(0)
    for i in range(len(gradient)):
        total += as_fp32(gradient[i]) * as_fp32(gradient[i])
    return total
