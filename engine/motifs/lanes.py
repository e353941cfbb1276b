"""Vector lanes for kernels: WIDTH float32 numbers that are added, compared and stored as one.

The compiler does not vectorise a recurrence that carries a band of cells from row to row, so the
kernels say it themselves. LLVM maps the type to whatever vector unit the processor has.

numba's disk cache does not notice an edit here: delete `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
"""Two AVX2 registers, so that one half's latency hides behind the other's."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_intrinsic: Callable[[Any], Any] = intrinsic
"""The decorated function gets types and emits code; kernels omit its first argument."""
_Typed = tuple[Any, Callable[..., Any]]


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, values: Any, vector: Any) -> Any:
    """Point at a flat index of a contiguous array, checking both ends if numba checks bounds."""
    view, index = context.make_array(kind)(context, builder, values[0]), values[1]
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, end, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


def _is_contiguous(array: Any, *dtypes: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in dtypes


@_intrinsic
def load(_: Any, array: Any, index: Any) -> _Typed | None:
    """`array.flat[index : index + WIDTH]`, of float32."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, _VECTOR), align=4)

    return (_LANES(array, types.intp), build) if _is_contiguous(array, types.float32) else None


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> _Typed | None:
    """`array.flat[index : index + WIDTH] = lanes`, into float32 or int8."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        vector = values[2]
        if array.dtype == types.int8:
            vector = builder.fptosi(vector, ir.VectorType(ir.IntType(8), WIDTH))
        builder.store(vector, _address(context, builder, array, values, vector.type), align=1)

    suits = _is_contiguous(array, types.float32, types.int8)
    return (types.void(array, types.intp, _LANES), build) if suits else None


@_intrinsic
def spread(_: Any, number: Any) -> _Typed:
    """One number in every lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float32), build


@_intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> _Typed:
    """`then if left < right else otherwise`, lane by lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), build


@_intrinsic
def least(_: Any, left: Any, right: Any) -> _Typed:
    """The smaller of two, lane by lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values), *values)

    return _LANES(_LANES, _LANES), build


@_intrinsic
def any_less(_: Any, left: Any, right: Any) -> _Typed:
    """Whether `left < right` in any lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(_LANES, _LANES), build


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """Let an arithmetic operator work on lanes."""

    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> _Typed:
        def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=["contract"])

        return _LANES(_LANES, _LANES), build

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None

    overload(symbol, strict=False)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
