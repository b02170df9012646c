"""Eight float32 numbers as one value in numba, which LLVM maps to the machine's vectors.

Left to itself, the compiler handles much of a 50-number row one number at a time.
Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its annotations count an argument that callers omit
LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _spread(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number in every lane. Lanes pass through."""
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(LANES):
        vector = builder.insert_element(vector, number, cgutils.int32_t(lane))
    return vector


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array.flat[start : start + LANES]"""
    return _lanes(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """array.flat[start : start + LANES] = value"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, _lanes), generate


@intrinsic
def clip(_: Any, value: Any, limit: Any) -> Any:
    """Into -limit to limit. NaN stays NaN, so that a diverged model shows as one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, top = arguments[0], _spread(context, builder, signature.args[1], arguments[1])
        for test, bound in ((">", top), ("<", builder.fneg(top))):
            x = builder.select(builder.fcmp_ordered(test, x, bound), bound, x)
        return x

    return _lanes(_lanes, limit), generate


def _define(function: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = zip(signature.args, arguments, strict=True)
        left, right = (_spread(context, builder, kind, value) for kind, value in pair)
        return getattr(builder, instruction)(left, right, flags=["contract"])

    apply = intrinsic(lambda _, left, right: (_lanes(left, right), generate))

    @overload(function)
    def _(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
