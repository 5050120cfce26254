"""Short float32 vectors for Numba kernels.

They stay in registers. A loop over an array would go through memory, because the compiler cannot
rule out that it overlaps another.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_FAST = ("reassoc", "contract")


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Vector{width}")
        self.llvm = ir.VectorType(_FLOAT, width)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


def _pointer(context: Any, builder: Any, kind: Any, values: Any, vector: Any) -> Any:
    array, row = values[:2]
    data = context.make_array(kind)(context, builder, array).data
    start = builder.gep(data, [builder.mul(row, row.type(vector.count))])
    return builder.bitcast(start, vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, width: Any) -> Any:
    kind = Vector(width.literal_value)
    return kind(width), lambda *_: ir.Constant(kind.llvm, None)


@intrinsic
def load(_: Any, array: Any, row: Any, like: Any) -> Any:
    """Of a contiguous array, taken as rows of that width. Nothing checks the bounds."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values, like.llvm), align=4)

    return like(array, types.int64, like), build


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, array, values, vector.llvm), 4)
        return context.get_dummy_value()

    return types.none(array, types.int64, vector), build


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector.llvm, None), values[1], _INDEX(0))
        lanes = ir.Constant(ir.VectorType(_INDEX, vector.llvm.count), None)
        scaled = builder.fmul(builder.shuffle_vector(first, first, lanes), values[2], flags=_FAST)
        return builder.fadd(values[0], scaled, flags=_FAST)

    return vector(total, types.float32, vector), build


@intrinsic
def dot(_: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, first.llvm])
        name = f"llvm.vector.reduce.fadd.v{first.llvm.count}f32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        products = builder.fmul(*values, flags=_FAST)
        return builder.call(add_up, [_FLOAT(0), products], fastmath=_FAST)

    return types.float32(first, second), build
