"""The small parts of the network, as compiled loops. Values are fp32, [rows, features]."""

from typing import Any

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from wuglab.learners.compiling import cached_njit

Floats = NDArray[float32]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
inlined = cached_njit(**_OPTIONS, fastmath={"contract"}, forceinline=True)
compiled = cached_njit(**_OPTIONS, fastmath={"contract", "reassoc"})
borrowing = cached_njit(**_OPTIONS, fastmath={"contract", "reassoc"}, _nrt=False)
"""For code that allocates nothing. It skips numba's atomic reference counts, which are slow."""
inner = cached_njit(**_OPTIONS, no_cpython_wrapper=True)
"""Quicker to compile, but Python cannot call it."""


@inlined
def exp(x: float32) -> float32:
    """eˣ = 2ⁿ eʳ for x up to 88, with |r| ≤ ½ ln 2 and eʳ by Taylor's series. Below −80 it is 0.

    Unlike the library's, a loop over it is vectorised.
    """
    n = int32(max(x, float32(-80)) * float32(1.442695041) + float32(127.5))  # with fp32's bias
    whole = float32(n) - float32(127)
    r = x - whole * float32(0.693359375) + whole * float32(2.12194440e-4)  # ln 2, in two parts
    series = float32(1 / 120) + r * (float32(1 / 720) + r * float32(1 / 5040))
    series = float32(1 / 2) + r * (float32(1 / 6) + r * (float32(1 / 24) + r * series))
    value = (float32(1) + r * (float32(1) + r * series)) * int32(n << 23).view(float32)
    return float32(0) if x < float32(-80) else value


@compiled
def gelu(x: Floats, slopes: Floats) -> None:
    """Replace x by x Φ(x), and keep its derivative.

    Φ comes from the usual five-term approximation of erf, which is within 1.5e-7.
    """
    for row in range(len(x)):
        for i in range(x.shape[1]):
            value = x[row, i]
            bell = exp(float32(-0.5) * value * value)
            t = float32(1) / (float32(1) + float32(0.3275911 * 0.5**0.5) * abs(value))
            series = float32(1.421413741) + t * (float32(-1.453152027) + t * float32(1.061405429))
            series = float32(0.254829592) + t * (float32(-0.284496736) + t * series)
            tail = float32(0.5) * t * series * bell
            below = tail if value < 0 else float32(1) - tail
            x[row, i] = value * below
            slopes[row, i] = below + value * bell * float32((2 * np.pi) ** -0.5)


@inlined
def factor(bits: int, threshold: int) -> float32:
    """Dropout's factor: 0 if sixteen random bits are below the threshold, else 1 / (1 − rate)."""
    return float32(1 / (1 - threshold / 2**16)) * float32(int32(bits) >= int32(threshold))


@compiled
def dropout(x: Floats, bits: Any, threshold: int, y: Floats) -> None:
    """Write x times its factors: the forward pass, and the backward one too."""
    for row in range(len(x)):
        for i in range(x.shape[1]):
            y[row, i] = x[row, i] * factor(bits[row, i], threshold)


@compiled
def norm(x: Floats, gain: Floats, bias: Floats, epsilon: float, scales: Floats, y: Floats) -> None:
    """Layer norm. x is replaced by its standard scores, and `scales` by 1 / their deviations."""
    size = x.shape[1]
    for row in range(len(x)):
        mean = variance = float32(0)
        for i in range(size):
            mean += x[row, i]
        mean /= float32(size)
        for i in range(size):
            x[row, i] -= mean
            variance += x[row, i] * x[row, i]
        scales[row] = scale = float32(1 / np.sqrt(variance / size + epsilon))
        for i in range(size):
            x[row, i] *= scale
            y[row, i] = x[row, i] * gain[0, i] + bias[0, i]


@compiled
def norm_backward(dy: Floats, z: Floats, gain: Floats, scales: Floats, d_gain: Floats) -> None:
    """Replace dy by the gradient of the norm's input, and add to that of its gain."""
    size = z.shape[1]
    for row in range(len(z)):
        mean = along = float32(0)
        for i in range(size):
            d_gain[0, i] += dy[row, i] * z[row, i]
            dy[row, i] *= gain[0, i]
            mean += dy[row, i]
            along += dy[row, i] * z[row, i]
        mean, along, scale = mean / float32(size), along / float32(size), scales[row]
        for i in range(size):
            dy[row, i] = (dy[row, i] - mean - z[row, i] * along) * scale


@compiled
def add_rows(x: Floats, places: Any, total: Floats) -> None:
    """Add each row of x to the row of `total` that `places` names."""
    for row in range(len(x)):
        place = places[row]
        for i in range(x.shape[1]):
            total[place, i] += x[row, i]


@compiled
def gram(x: Floats) -> NDArray[np.float64]:
    """x xᵀ, for a few long rows. They are taken in stretches that stay in cache."""
    products = np.zeros((len(x), len(x)))
    for start in range(0, x.shape[1], 512):
        for row in range(len(x)):
            for other in range(row + 1):
                total = float32(0)
                for i in range(np.uintp(start), np.uintp(min(start + 512, x.shape[1]))):
                    total += x[row, i] * x[other, i]
                products[row, other] += total
                products[other, row] = products[row, other]
    return products
