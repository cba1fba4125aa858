"""Matrix products on one core, in the manner of Goto & van de Geijn (2008).

Both operands are packed into cache, and rounded on the way if the precision is bf16, so the weights
need no rounded copy. The sum in a product runs along the *depth* of a packed operand. Every side
of a matrix that lies along memory is a multiple of `MULTIPLE`.
"""

import numpy as np

from wuglab.learners.neural.one_core.instructions import (
    LANES,
    PREFETCHES,
    TILE_ROWS,
    TILE_VECTORS,
    multiply_tile,
    pack_columns,
    pack_row,
    pack_square,
)
from wuglab.learners.neural.one_core.loops import Floats, compiled, inlined
from wuglab.learners.neural.one_core.processor import Form

MULTIPLE = 32
LINE, PANEL = 64, LANES * TILE_VECTORS
"""The bytes of a line of cache, and the columns of a tile."""
ZEROS = np.zeros((1, PANEL), np.float32)


@inlined
def address(x: Floats, row: int, column: int) -> np.intp:
    return np.intp(x.ctypes.data) + row * x.strides[0] + 4 * column


@compiled
def aligned(rows: int, columns: int) -> Floats:
    """An empty matrix that starts on a line of cache."""
    memory = np.empty(rows * columns + LINE // 4, np.float32)
    start = -np.intp(memory.ctypes.data) % LINE // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@compiled
def left_rows(form: Form, a: Floats, first: int, count: int) -> Floats:
    """Some columns of a: [rows, depth]. The rows are padded, lest they share a set of the cache."""
    per_word = int(form)
    packed: Floats = aligned(len(a), count // per_word | 16)
    for row in range(len(a)):
        for d in range(0, count // per_word, LANES):
            pack_row(form, address(packed, row, d), address(a, row, first + d * per_word))
    return packed


@compiled
def in_panels(form: Form, b: Floats, first: int, count: int, width: int) -> Floats:
    """Some columns of b, whose rows are the depth: [panel × depth, width]."""
    per_word = int(form)
    depth = -(-len(b) // per_word)
    packed: Floats = aligned(-(-count // width) * depth, width)
    for d in range(depth):
        upper, is_odd = address(b, d * per_word, first), d * per_word + 1 == len(b)
        for panel in range(-(-count // width)):
            target = address(packed, panel * depth + d, -panel * width)
            for at in range(4 * panel * width, 4 * min(count, (panel + 1) * width), 4 * LANES):
                lower = address(ZEROS, 0, 0) if is_odd else upper + b.strides[0] + at
                pack_columns(form, target + at, upper + at, lower)
    return packed


@compiled
def turned_panels(form: Form, b: Floats) -> Floats:
    """The transpose of b, as `in_panels` would pack it."""
    per_word = int(form)
    depth = b.shape[1] // per_word
    packed: Floats = aligned(-(-len(b) // PANEL) * depth, PANEL)
    for j in range(0, len(b), LANES):
        for d in range(0, depth, LANES):
            target = address(packed, j // PANEL * depth + d, j % PANEL)
            pack_square(form, target, 4 * PANEL, address(b, j, d * per_word), b.strides[0], LANES)
    return packed


@compiled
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

    Meanwhile `size` bytes from the address `ahead` are fetched, as far as time allows.
    """
    panels = -(-columns // PANEL)
    depth = len(b) // panels
    down, step = (4, a.strides[0]) if turned else (a.strides[0], 4)
    start_row = start.strides[0] if len(start) > 1 else 0
    pace = min(LINE, size // (-(-len(c) // TILE_ROWS) * panels * depth * PREFETCHES) + 1)
    for i in range(0, len(c), TILE_ROWS):
        for j in range(0, columns, PANEL):
            base = address(start, 0, first + j) if len(start) else address(ZEROS, 0, 0)
            multiply_tile(
                form, TILE_VECTORS,
                address(a, 0, 0) + i * down, down, step,
                address(b, j // PANEL * depth, 0), 4 * PANEL, depth,
                base + i * start_row, start_row,
                address(c, i, first + j), c.strides[0], len(c) - i, columns - j,
                ahead, pace,
            )  # fmt: skip
            ahead += pace * PREFETCHES * depth
