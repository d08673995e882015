"""Explicit vector arithmetic for Numba kernels.

A `Row` is a whole matrix row held in registers, as blocks of 16 floats. Kernels combine rows and scalars
with the ordinary operators. LLVM lowers the blocks to AVX-512, AVX2, SSE or NEON.

The width is part of the *type* of `Rows`, so Numba compiles and caches each width separately.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from embedding_explorer.core.arrays import Floats
from embedding_explorer.core.jit import inlined

LANES = 16
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_BLOCK, _INT_BLOCK = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_FUSE = ("contract", "nsz")


class Rows(NamedTuple):
    """A matrix whose rows are padded with zeros to whole blocks and aligned to cache lines."""

    data: Floats
    blocks: tuple[int, ...]  # only its length matters


def zero_rows(count: int, dim: int) -> Rows:
    blocks = -(-dim // LANES)
    size = count * blocks * LANES
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return Rows(memory[start : start + size].reshape(count, blocks * LANES), (0,) * blocks)


def padded(matrix: Floats) -> Rows:
    rows = zero_rows(*matrix.shape)
    rows.data[:, : matrix.shape[1]] = matrix
    return rows


class Row(types.Type):
    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        super().__init__(f"Row{blocks}")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_BLOCK, row.blocks))


def _blocks(builder: Any, row: Any) -> list[Any]:
    return [builder.extract_value(row, index) for index in range(row.type.count)]


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INT_BLOCK, lanes))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The blocks of row `index` of `Rows`, or the 16 floats from `index` in a flat array."""
    (holder_type, index_type, *_), (holder, index, *_) = signature.args, arguments
    index, count = context.cast(builder, index, index_type, types.intp), _row_of(holder_type).blocks
    if not isinstance(holder_type, types.Array):
        holder_type, holder = holder_type[0], builder.extract_value(holder, 0)
        index = builder.mul(index, index.type(count * LANES))
    start = builder.gep(context.make_array(holder_type)(context, builder, holder).data, [index])
    first = builder.bitcast(start, _BLOCK.as_pointer())
    return [builder.gep(first, [_INT(block)]) for block in range(count)]


def _row_of(holder: Any) -> Row:
    return Row(1 if isinstance(holder, types.Array) else len(holder[1]))


@intrinsic
def load(typing: Any, holder: Any, index: Any) -> Any:
    array = holder if isinstance(holder, types.Array) else holder[0]
    if array.dtype != types.float32 or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _addresses(context, builder, signature, arguments)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return _row_of(holder)(holder, index), emit


@intrinsic
def store(typing: Any, holder: Any, index: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _addresses(context, builder, signature, arguments)
        for place, block in zip(places, _blocks(builder, arguments[2]), strict=True):
            builder.store(block, place, align=4)

    return types.void(holder, index, row), emit


def _prefetcher(to_write: bool) -> Any:
    """Starts fetching a row, or the cache line at an index of any flat array."""

    @intrinsic
    def fetch(typing: Any, holder: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            for place in _addresses(context, builder, signature, arguments):
                address = builder.bitcast(place, cgutils.voidptr_t)
                _call(
                    builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(int(to_write)), _INT(3), _INT(1)
                )

        return types.void(holder, index), emit

    return fetch


prefetch, prefetch_to_write = _prefetcher(False), _prefetcher(True)


@intrinsic
def zero(typing: Any, holder: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return _row_of(holder)(holder), emit


@intrinsic
def _lane_numbers(typing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, [ir.Constant(_BLOCK, list(map(float, range(LANES))))])

    return Row(1)(), emit


@intrinsic
def keep_loops_short(typing: Any) -> Any:
    """Stop LLVM unrolling the caller's loops, which turn only a few times. It also compiles sooner."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("optsize")
        if "alwaysinline" not in builder.function.attributes:
            builder.function.attributes.add("noinline")  # or they would be unrolled inside Numba's wrapper

    return types.void(), emit


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two rows, or on a row and a number."""

    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        result = left if isinstance(left, Row) else right

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def spread(kind: Any, value: Any) -> list[Any]:
                if isinstance(kind, Row):
                    return _blocks(builder, value)
                number = context.cast(builder, value, kind, types.float32)
                block = builder.insert_element(ir.Constant(_BLOCK, None), number, _INT(0))
                return [_shuffle(builder, block, block, [0] * LANES)] * result.blocks

            pairs = zip(*map(spread, signature.args, arguments), strict=True)
            return cgutils.pack_array(builder, [combine(builder, *pair) for pair in pairs])

        return result(left, right), emit

    return operation


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    operation = _lane_by_lane(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))
    for symbol in operators:
        overload(symbol, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: operation(a, b)) if Row in (type(a), type(b)) else None
        )


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")
maximum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def products(typing: Any, left: Any, right: Any) -> Any:
    """One block whose lanes add up to the dot product."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_blocks(builder, row) for row in arguments), strict=True)
        result, *terms = (builder.fmul(*pair, flags=_FUSE) for pair in pairs)
        for term in terms:
            result = builder.fadd(result, term, flags=_FUSE)
        return cgutils.pack_array(builder, [result])

    return Row(1)(left, right), emit


def _across_lanes(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduction(typing: Any, block: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (value,) = _blocks(builder, arguments[0])
            for distance in (8, 4, 2, 1):
                swapped = _shuffle(builder, value, value, [lane ^ distance for lane in range(LANES)])
                value = combine(builder, value, swapped)
            return builder.extract_element(value, _INT(0))

        return types.float32(block), emit

    return reduction


total = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
highest = _across_lanes(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def totals(typing: Any, array: Any, index: Any) -> Any:
    """The sums of 16 consecutive blocks of a flat array, as one block: a fifth of the cost of 16 `total`s."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (first,) = _addresses(context, builder, signature, arguments)
        level = [builder.load(builder.gep(first, [_INT(block)]), align=4) for block in range(LANES)]
        # Pairs within each quarter, twice, then pairs of quarters, twice: every shuffle is one instruction.
        within = [quarter + lane for quarter in range(0, LANES, 4) for lane in (0, 2, LANES, LANES + 2)]
        across = [quarter + lane for quarter in range(0, 2 * LANES, 8) for lane in range(4)]
        for lanes, step in ((within, 1), (within, 1), (across, 4), (across, 4)):
            partners = [lane + step for lane in lanes]
            level = [
                builder.fadd(_shuffle(builder, a, b, lanes), _shuffle(builder, a, b, partners))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return cgutils.pack_array(builder, level)

    return _row_of(array)(array, index), emit


@intrinsic
def _split_power_of_two(typing: Any, block: Any) -> Any:
    """For positive x: x less its whole part, and 2 to the power of that whole part less 127."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value,) = _blocks(builder, arguments[0])
        whole = builder.fptosi(value, _INT_BLOCK)
        fraction = builder.fsub(value, builder.sitofp(whole, _BLOCK))
        power = builder.bitcast(builder.shl(whole, ir.Constant(_INT_BLOCK, [23] * LANES)), _BLOCK)
        parts = [cgutils.pack_array(builder, [part]) for part in (fraction, power)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(block, 2)(block), emit


@inlined
def exp(block: Any) -> Any:
    """Good to 2 parts in 100,000. Clamped to e^±30, which keeps results clear of slow denormal numbers."""
    x, power = _split_power_of_two(minimum(maximum(block, -30.0), 30.0) * 1.44269504 + 127.0)
    return power * (1.0000035 + x * (0.6929729 + x * (0.2416043 + x * (0.0517450 + x * 0.0136703))))


@inlined
def log_one_plus(x: Any) -> Any:
    """For x from 0 to 1, as 2 artanh(x / (2 + x)). Good to 2 parts in 100,000."""
    z = x / (2.0 + x)
    return z * (2.0 + z * z * (2 / 3 + z * z * (2 / 5 + z * z * (2 / 7))))


@inlined
def lanes_below(count: int) -> Any:
    """A block of ones in its first `count` lanes, and zeros in the rest."""
    return minimum(maximum(np.float32(count) - _lane_numbers(), 0.0), 1.0)


@inlined
def item(array: Any, index: int) -> Any:
    """`array[index]`, without the cost of allowing for a negative index."""
    return array[np.uint64(index)]


@inlined
def dot(left: Any, right: Any) -> Any:
    return total(products(left, right))


@inlined
def add_to(holder: Any, index: int, row: Any) -> None:
    store(holder, index, load(holder, index) + row)


@inlined
def random_bits(seed: int, counter: int) -> Any:
    """SplitMix64: 64 random bits for each counter, so any thread can draw any number in the sequence."""
    bits = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: Any, bound: int) -> Any:
    """A number in range(bound), from the top half of `bits`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@inlined
def low_half(bits: Any) -> Any:
    return np.int64(bits & np.uint64(0xFFFFFFFF))
