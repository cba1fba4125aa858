"""The vector instructions that numba does not choose by itself, written in LLVM's language.

Compiled code alone can call these. They take addresses and strides in bytes, and check no bounds.
"""

from collections.abc import Callable, Sequence
from inspect import Signature, signature
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import typeof, types
from numba.extending import intrinsic

from wuglab.learners.neural.one_core.processor import EXACT, PAIRED, ROUNDED, Form, features

LANES = 16 if "avx512f" in features() else 8
TILE_ROWS, TILE_VECTORS = 6, LANES // 4
"""A tile is the part of a product that is summed in registers. It takes three quarters of them."""
PREFETCHES = LANES // 8
"""The cache lines asked for at each step of a tile's loop: as many as memory can deliver."""

I16, I32, I64, FLOAT = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
FLOATS, WORDS = ir.VectorType(FLOAT, LANES), ir.VectorType(I32, LANES)
FORMS = {typeof(form): form for form in (EXACT, ROUNDED, PAIRED)}


class Code:
    """Writes instructions."""

    def __init__(self, builder: Any) -> None:
        self.ir = builder

    def at(self, address: Any, stride: Any, count: Any) -> Any:
        """address + stride × count, where the last two may be Python's integers."""
        stride, count = (I64(n) if isinstance(n, int) else n for n in (stride, count))
        return self.ir.add(address, self.ir.mul(stride, count))

    def least(self, a: Any, b: Any) -> Any:
        return self.ir.select(self.ir.icmp_signed("<", a, b), a, b)

    def load(self, address: Any, kind: Any = FLOATS) -> Any:
        return self.ir.load(self.ir.inttoptr(address, kind.as_pointer()), align=4)

    def store(self, value: Any, address: Any) -> None:
        self.ir.store(value, self.ir.inttoptr(address, value.type.as_pointer()), align=4)

    def shuffle(self, a: Any, b: Any, order: Sequence[int]) -> Any:
        return self.ir.shuffle_vector(a, b, ir.VectorType(I32, len(order))(list(order)))

    def spread(self, value: Any) -> Any:
        first = self.ir.insert_element(ir.VectorType(value.type, LANES)(None), value, I32(0))
        return self.shuffle(first, first, [0] * LANES)

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.ir.call(self.ir.module.declare_intrinsic(name, fnty=kind), values)

    def prefetch(self, address: Any) -> None:
        """Ask for a line of memory to be brought into the L2 cache, and do not wait."""
        pointer = self.ir.inttoptr(address, ir.IntType(8).as_pointer())
        self.call("llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(2), I32(1))

    def words(self, form: Form, first: Any, second: Callable[[], Any], zipped: bool) -> Any:
        """A vector of fp32s in a form. `PAIRED` takes a second, after it or `zipped` with it."""
        if form is EXACT:
            return first
        if form is not PAIRED:  # To the nearest bf16, and to the even one of two.
            bits = self.ir.bitcast(first, WORDS)
            odd = self.ir.and_(self.ir.lshr(bits, WORDS(16)), WORDS(1))
            nearest = self.ir.add(self.ir.add(bits, WORDS(0x7FFF)), odd)
            return self.ir.bitcast(self.ir.and_(nearest, WORDS(-0x10000)), FLOATS)
        kind = ir.VectorType(I16, 2 * LANES)
        halves = self.call("llvm.x86.avx512bf16.cvtne2ps2bf16.512", kind, second(), first)
        if zipped:
            halves = self.shuffle(halves, halves, _zipping(0, LANES))
        return self.ir.bitcast(halves, FLOATS)

    def row_words(self, form: Form, address: Any) -> Any:
        later = self.at(address, 4, LANES)
        return self.words(form, self.load(address), lambda: self.load(later), zipped=False)

    def multiply_add(self, form: Form, a: Any, b: Any, sums: Any) -> Any:
        if form is not PAIRED:
            return self.call(f"llvm.fmuladd.v{LANES}f32", FLOATS, a, b, sums)
        a, b = self.ir.bitcast(a, WORDS), self.ir.bitcast(b, WORDS)
        return self.call("llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, sums, a, b)


def _zipping(start: int, count: int) -> list[int]:
    return [start + i + LANES * second for i in range(count) for second in (0, 1)]


def instruction(write: Callable[..., None]) -> Any:
    """Turn a function that writes instructions into one that compiled code calls, less its `Code`.

    A parameter annotated `int` must be a constant. The others reach `write` as LLVM's integers.
    """
    parameters = list(signature(write).parameters.values())
    constants = [each.annotation is int for each in parameters[2:]]

    def typer(_: Any, form: Any, *kinds: Any) -> Any:
        def generate(context: Any, builder: Any, call: Any, values: Any) -> None:
            given = zip(constants, kinds, values[1:], strict=True)
            arguments = (kind.literal_value if fixed else value for fixed, kind, value in given)
            write(Code(builder), FORMS[form], *arguments)

        cast = (kind if fixed else types.intp for fixed, kind in zip(constants, kinds, strict=True))
        return types.void(form, *cast), generate

    typer.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(prefer_literal=True)(typer)


@intrinsic  # type: ignore[untyped-decorator]
def address(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The address of an entry of an fp32 matrix whose rows are contiguous.

    Numba frees a local array after its last use, and holding an address does not count as one.
    """

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        array, code = context.make_array(matrix)(context, builder, values[0]), Code(builder)
        start, stride = builder.ptrtoint(array.data, I64), builder.extract_value(array.strides, 0)
        return code.at(code.at(start, stride, values[1]), 4, values[2])

    return types.intp(matrix, types.intp, types.intp), generate


@instruction
def pack_row(code: Code, form: Form, target: Any, source: Any) -> None:
    """Write `LANES` words, made from the values of a row."""
    code.store(code.row_words(form, source), target)


@instruction
def pack_columns(code: Code, form: Form, target: Any, upper: Any, lower: Any) -> None:
    """Write `LANES` words, each from one column of the upper row, or of both rows if `PAIRED`."""
    code.store(code.words(form, code.load(upper), lambda: code.load(lower), zipped=True), target)


@instruction
def pack_square(
    code: Code, form: Form, target: Any, target_row: Any, source: Any, source_row: Any, last: Any
) -> None:
    """`pack_row` for `LANES` rows, transposed. Rows after the `last` repeat that one."""
    down = [code.least(I64(i), last) for i in range(LANES)]
    rows = [code.row_words(form, code.at(source, source_row, i)) for i in down]
    half = LANES // 2
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [code.shuffle(a, b, _zipping(start, half)) for a, b in pairs for start in (0, half)]
    for i, vector in enumerate(rows):
        code.store(vector, code.at(target, target_row, i))


@instruction
def multiply_tile(
    code: Code,
    form: Form,
    vectors: int,
    a: Any,
    a_row: Any,
    a_step: Any,
    b: Any,
    b_row: Any,
    depth: Any,
    start: Any,
    start_row: Any,
    c: Any,
    c_row: Any,
    rows: Any,
    columns: Any,
    ahead: Any,
    pace: Any,
) -> None:
    """A tile of c = start + a b, `TILE_ROWS` high and so many `vectors` wide.

    Where fewer `rows` or `columns` are left, the last row or vector is computed again in their
    place, so that one loop serves every size. Meanwhile it prefetches from `ahead`, `pace` apart.
    """
    build = code.ir
    down = [code.least(I64(i), build.sub(rows, I64(1))) for i in range(TILE_ROWS)]
    last = build.sub(columns, I64(LANES))
    along = [code.least(I64(j * LANES), last) for j in range(vectors)]

    def places(address: Any, row: Any) -> list[Any]:
        return [code.at(code.at(address, row, i), 4, j) for i in down for j in along]

    firsts = [I64(0), *map(code.load, places(start, start_row))]
    a_rows = [code.at(a, a_row, i) for i in down]
    before, loop, after = build.block, build.append_basic_block(), build.append_basic_block()
    build.branch(loop)
    build.position_at_end(loop)
    step, *sums = carried = [build.phi(first.type) for first in firsts]
    parts = [code.load(code.at(code.at(b, 4, j), b_row, step)) for j in along]
    for i in range(PREFETCHES):
        code.prefetch(code.at(code.at(ahead, pace, i), build.mul(pace, I64(PREFETCHES)), step))
    nexts = [build.add(step, I64(1))]
    for row in a_rows:
        word = code.spread(code.load(code.at(row, a_step, step), FLOAT))
        nexts += [code.multiply_add(form, word, part, sums.pop(0)) for part in parts]
    for value, first, following in zip(carried, firsts, nexts, strict=True):
        value.add_incoming(first, before)
        value.add_incoming(following, loop)
    build.cbranch(build.icmp_signed("<", nexts[0], depth), loop, after)
    build.position_at_end(after)
    for value, place in zip(nexts[1:], places(c, c_row), strict=True):
        code.store(value, place)
