"""Sixteen floats as one value, prefetching, and comparing four keys at once.

Rows of weights are too short for Numba's loop vectoriser, whose set-up costs more than the row.
LLVM maps these operations onto whatever vector registers the machine has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="fenlei.Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _Lanes()


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, items: int, vector: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for lane in (0, items - 1):
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(lane)), view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT32, vector.count), None))


@intrinsic
def zeros(typing_context: Any) -> Any:
    """Sixteen zeros."""
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load(typing_context: Any, floats: Any, index: Any) -> Any:
    """``floats[index : index + 16]`` of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, floats, arguments[0], arguments[1], LANES, _VECTOR), align=4)

    return _lanes(floats, types.intp), generate


@intrinsic
def store(typing_context: Any, floats: Any, index: Any, lanes: Any) -> Any:
    """``floats[index : index + 16] = lanes``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, floats, arguments[0], arguments[1], LANES, _VECTOR), align=4
        )

    return types.void(floats, types.intp, _lanes), generate


@intrinsic
def add_scaled(typing_context: Any, total: Any, lanes: Any, scale: Any) -> Any:
    """``total + lanes * scale``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[1], _spread(builder, arguments[2], _VECTOR), flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, _lanes, types.float32), generate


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
        words = ir.VectorType(ir.IntType(64), 4 * stride)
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
