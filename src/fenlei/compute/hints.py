"""Telling the compiler which conditions the processor can predict, and what to keep on the stack."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def unpredictable_select(builder: Any, condition: Any, when_true: Any, otherwise: Any) -> Any:
    chosen = builder.select(condition, when_true, otherwise)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@intrinsic
def choose(typing_context: Any, condition: Any, when_true: Any, otherwise: Any) -> Any:
    """``when_true if condition else otherwise``, which the compiler must not turn into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return unpredictable_select(builder, *arguments)

    return when_true(types.boolean, when_true, when_true), generate


@intrinsic
def unlikely(typing_context: Any, condition: Any) -> Any:
    """The condition. The code that it guards is moved out of the way."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.expect.i1")
        return builder.call(function, [arguments[0], cgutils.false_bit])

    return types.boolean(types.boolean), generate


@intrinsic
def opaque(typing_context: Any, integer: Any) -> Any:
    """The integer, of whose making the compiler then knows nothing: it cannot split one test of it into several."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.asm(ir.FunctionType(arguments[0].type, [arguments[0].type]), "", "=r,0", arguments, False)

    return integer(integer), generate


@intrinsic
def keep_rolled(typing_context: Any) -> Any:
    """Keeps the loop around it as written. Unrolled, a short loop has several ends, and each is mispredicted."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], True)

    return types.void(), generate


@intrinsic
def on_stack(typing_context: Any, length: Any, kind: Any) -> Any:
    """Room for a constant number of numbers, which a routine can have although it cannot allocate."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item, array = context.get_data_type(array_type.dtype), context.make_array(array_type)(context, builder)
        room = builder.bitcast(cgutils.alloca_once(builder, item, size=length.literal_value), item.as_pointer())
        count, size = cgutils.intp_t(length.literal_value), cgutils.intp_t(context.get_abi_sizeof(item))
        context.populate_array(array, data=room, shape=[count], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(length, kind), generate
