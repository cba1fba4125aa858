"""Matrix products on one core.

Both operands are packed into cache, and rounded on the way if the precision is bf16, so the weights
need no rounded copy. A product sums along the *depth* of its operands, and the right one is cut
into *panels* as wide as a tile. Packed rows (by `| 16`) and panels (by one row) are padded, so that
they do not all fall in one set of the cache. Each side of a weight matrix is a multiple of
`MULTIPLE`.
"""

import numpy as np

from wuglab.learners.neural.one_core.instructions import (
    LANES,
    PREFETCHES,
    TILE_ROWS,
    TILE_VECTORS,
    address,
    multiply_tile,
    pack_columns,
    pack_row,
    pack_square,
)
from wuglab.learners.neural.one_core.loops import Floats, compiled, inner
from wuglab.learners.neural.one_core.processor import Form

MULTIPLE = 32
LINE, PANEL = 64, LANES * TILE_VECTORS
"""The bytes of a line of cache, and the columns of a tile."""
ZEROS = np.zeros((1, PANEL), np.float32)


@compiled
def aligned(rows: int, columns: int) -> Floats:
    """An empty matrix that starts on a line of cache."""
    memory = np.empty(rows * columns + LINE // 4, np.float32)
    start = -np.intp(memory.ctypes.data) % LINE // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@inner
def left_rows(form: Form, a: Floats, first: int, count: int) -> Floats:
    """Pack `count` columns of a left operand, from `first` on: [rows, depth]."""
    per_word = int(form)
    packed: Floats = aligned(len(a), count // per_word | 16)
    for row in range(len(a)):
        for d in range(0, count // per_word, LANES):
            pack_row(form, address(packed, row, d), address(a, row, first + d * per_word))
    return packed


@inner
def in_panels(form: Form, b: Floats, first: int, count: int, width: int) -> Floats:
    """Pack `count` columns of b, whose rows are the depth: [panel × (depth + 1), width]."""
    per_word = int(form)
    depth = -(-len(b) // per_word)
    packed: Floats = aligned(-(-count // width) * (depth + 1), width)
    for d in range(depth):
        target, room, upper = address(packed, d, 0), width, address(b, d * per_word, first)
        is_last = d * per_word + 1 == len(b)
        for _ in range(count // LANES):
            lower = address(ZEROS, 0, 0) if is_last else upper + b.strides[0]
            pack_columns(form, target, upper, lower)
            target, room, upper = target + 4 * LANES, room - LANES, upper + 4 * LANES
            if not room:
                target, room = target + 4 * depth * width, width
    return packed


@inner
def turned_panels(form: Form, b: Floats) -> Floats:
    """The transpose of b, as `in_panels` would pack it."""
    per_word = int(form)
    depth = b.shape[1] // per_word
    packed: Floats = aligned(-(-len(b) // PANEL) * (depth + 1), np.intp(PANEL))
    for j in range(0, len(b), LANES):
        for d in range(0, depth, LANES):
            target = address(packed, j // PANEL * (depth + 1) + d, j % PANEL)
            pack_square(form, target, 4 * PANEL, address(b, j, d * per_word), b.strides[0], LANES)
    return packed


@inner
def multiply(
    form: Form,
    a: Floats,
    turned: bool,
    b: Floats,
    start: Floats,
    c: Floats,
    first: int,
    columns: int,
    ahead: int,
    size: int,
) -> None:
    """Some columns of c = start + a b, on packed operands. `start` has no row, one, or all.

    If `turned`, a is read transposed. Meanwhile up to `size` bytes are prefetched from the address
    `ahead`, which need not be valid.
    """
    panels = -(-columns // PANEL)
    depth = len(b) // panels - 1
    down, step = (4, a.strides[0]) if turned else (a.strides[0], 4)
    start_row = start.strides[0] if len(start) > 1 else 0
    pace = min(LINE, size // (-(-len(c) // TILE_ROWS) * panels * depth * PREFETCHES) + 1)
    for i in range(0, len(c), TILE_ROWS):
        for j in range(0, columns, PANEL):
            base = address(start, 0, first + j) if len(start) else address(ZEROS, 0, 0)
            multiply_tile(
                form, TILE_VECTORS,
                address(a, 0, 0) + i * down, down, step,
                address(b, j // PANEL * (depth + 1), 0), 4 * PANEL, depth,
                base + i * start_row, start_row,
                address(c, i, first + j), c.strides[0], len(c) - i, columns - j,
                ahead, pace,
            )  # fmt: skip
            ahead += pace * PREFETCHES * depth
