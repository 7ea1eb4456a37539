"""Several floats as one value, prefetching, and comparing four keys at once.

Rows of weights are too short for Numba's loop vectoriser, whose set-up costs more than the row.
LLVM maps these operations onto whatever vector registers the machine has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from fenlei.compute.hints import unpredictable_select

LANES = 16
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(name=f"fenlei.Lanes{count}")
        self.vector = ir.VectorType(ir.FloatType(), count)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, items: int, vector: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for lane in (0, items - 1):
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(lane)), view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT32, vector.count), None))


def _makers(lanes: _Lanes) -> tuple[Any, Any]:
    """`zeros()`, and `load(floats, index)`, which gives the floats from that index on of a contiguous array."""

    def zeros(typing_context: Any) -> Any:
        return lanes(), lambda *_: ir.Constant(lanes.vector, None)

    def load(typing_context: Any, floats: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, floats, arguments[0], arguments[1], lanes.vector.count, lanes.vector)
            return builder.load(address, align=4)

        return lanes(floats, types.intp), generate

    return intrinsic(zeros), intrinsic(load)


zeros, load = _makers(_Lanes(LANES))
four_zeros, load_four = _makers(_Lanes(4))


def _store(context: Any, builder: Any, array_type: Any, array: Any, index: Any, value: Any) -> None:
    builder.store(value, _address(context, builder, array_type, array, index, value.type.count, value.type), align=4)


@intrinsic
def store(typing_context: Any, floats: Any, index: Any, lanes: Any) -> Any:
    """``floats[index : index + len(lanes)] = lanes``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _store(context, builder, floats, *arguments)

    return types.void(floats, types.intp, lanes), generate


@intrinsic
def fill(typing_context: Any, floats: Any, index: Any, value: Any) -> Any:
    """``floats[index : index + 16] = value``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _store(
            context, builder, floats, arguments[0], arguments[1], _spread(builder, arguments[2], _Lanes(LANES).vector)
        )

    return types.void(floats, types.intp, types.float32), generate


@intrinsic
def count_up(typing_context: Any, ints: Any, index: Any, first: Any) -> Any:
    """``ints[index : index + 16] = range(first, first + 16)``, for 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(_INT32, LANES)
        numbers = builder.add(_spread(builder, arguments[2], vector), ir.Constant(vector, list(range(LANES))))
        _store(context, builder, ints, arguments[0], arguments[1], numbers)

    return types.void(ints, types.intp, types.int32), generate


@intrinsic
def add_scaled(typing_context: Any, total: Any, lanes: Any, scale: Any) -> Any:
    """``total + lanes * scale``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[1], _spread(builder, arguments[2], lanes.vector), flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return lanes(lanes, lanes, types.float32), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading ``array[index]`` into the cache. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [address, for_reading, keep_close, data_cache])

    return types.void(array, types.intp), generate


@intrinsic
def first_of_four(typing_context: Any, records: Any, index: Any, key: Any) -> Any:
    """Which of the four records from `index` is the first whose 64-bit `key` field is this key or 0; else 4."""
    stride, offset = records.dtype.size // 8, records.dtype.offset("key") // 8

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(_INT64, 4 * stride)
        found = builder.load(_address(context, builder, records, arguments[0], arguments[1], 4, words), align=8)
        hits = builder.or_(
            builder.icmp_unsigned("==", found, _spread(builder, arguments[2], words)),
            builder.icmp_unsigned("==", found, ir.Constant(words, None)),
        )
        bits = builder.zext(builder.bitcast(hits, ir.IntType(4 * stride)), words.element)
        keys_only = builder.and_(bits, bits.type(sum(1 << place * stride + offset for place in range(4))))
        first = builder.cttz(builder.or_(keys_only, bits.type(1 << 4 * stride)), cgutils.true_bit)
        return builder.udiv(first, bits.type(stride))

    return types.uint64(records, types.uint64, types.uint64), generate


@intrinsic
def value_among_four(typing_context: Any, records: Any, index: Any, key: Any, otherwise: Any) -> Any:
    """Of the four records from `index`, each a 64-bit key and a 64-bit value: this key's value, or `otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words, value = _address(context, builder, records, arguments[0], arguments[1], 4, _INT64), arguments[3]
        for place in range(0, 8, 2):
            own_key, own_value = (builder.load(builder.gep(words, [_INT64(at)])) for at in (place, place + 1))
            value = unpredictable_select(builder, builder.icmp_unsigned("==", own_key, arguments[2]), own_value, value)
        return value

    return types.int64(records, types.uint64, types.uint64, types.int64), generate
