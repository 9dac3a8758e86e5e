"""A SIMD vector for numba kernels, so that equations on many points read as scalar code.

`Lanes` is LLVM's `<width x double>`. It has arithmetic, `abs`, `min`, `max` and comparisons, and
mixes with plain numbers. LLVM maps it onto whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

Lanes: TypeAlias = Any  # exists in compiled code only

# Numbers in a register. A processor with narrower ones splits the vectors, which hides its waits.
REGISTER = 8 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 4

inlined = register_jitable(forceinline=True, error_model="numpy", no_cfunc_wrapper=True)
compiled = register_jitable(error_model="numpy", no_cfunc_wrapper=True)

_DOUBLE, _INT32, _INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_FUSE = ("contract",)  # allows a·b + c in one rounding, and no other liberty


class _Vector(types.Type):
    element: ir.Type

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{type(self).__name__}{width}")


class _Numbers(_Vector):
    element = _DOUBLE


class _Mask(_Vector):
    element = ir.IntType(1)


@register_model(_Numbers)
@register_model(_Mask)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(vector.element, vector.width))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(picks))


def _splat(element: ir.Type, value: float, width: int) -> Any:
    return ir.VectorType(element, width)([value] * width)


def _widened(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, types.float64)
    vector = builder.insert_element(_splat(_DOUBLE, 0.0, width), number, _INT32(0))
    return _shuffle(builder, vector, vector, [0] * width)


def _define(function: Any, emit: Callable[..., Any], result: type[_Vector] = _Numbers) -> None:
    """Give a binary function its meaning on lanes, with a plain number allowed on either side."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            vectors = {kind for kind in (a, b) if not isinstance(kind, types.Number)}
            if len(vectors) == 1 and isinstance(vector := vectors.pop(), _Numbers):
                return result(vector.width)
            return None

        return typer

    @lower_builtin(function, _Numbers, _Numbers)
    @lower_builtin(function, _Numbers, types.Number)
    @lower_builtin(function, types.Number, _Numbers)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = signature.return_type.width
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, *pair, width) for pair in pairs))


def _define_arithmetic(name: str, instruction: str) -> None:
    for function in (getattr(operator, name), getattr(operator, "i" + name)):
        _define(function, lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))


_define_arithmetic("add", "fadd")
_define_arithmetic("sub", "fsub")
_define_arithmetic("mul", "fmul")
_define_arithmetic("truediv", "fdiv")
_define(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), _Mask)
_define(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), _Mask)
# As in Python, a NaN in the first argument comes through.
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))


def _call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{kind.count}f64"
    )
    return builder.call(function, vectors)


@type_callable(abs)
def _type_abs(context: Any) -> Any:
    return lambda x: x if isinstance(x, _Numbers) else None


@lower_builtin(abs, _Numbers)
def _lower_abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call_llvm(builder, "fabs", *values)


@intrinsic
def copysign(typing: Any, size: Any, sign: Any) -> Any:
    return size(size, sign), lambda _, builder, __, values: _call_llvm(builder, "copysign", *values)


def _address(context: Any, builder: Any, array: Any, values: Any, width: int) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    start = builder.gep(data, [values[1]], inbounds=True)
    return builder.bitcast(start, ir.VectorType(_DOUBLE, width).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """Numbers of a contiguous array, from the flat index `start`. Bounds are unchecked.

    `width` is a constant, or lanes whose width is to be matched.
    """
    if not isinstance(width, types.IntegerLiteral | _Numbers):
        return None
    count = width.width if isinstance(width, _Numbers) else width.literal_value

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, count), align=8)

    return _Numbers(count)(array, types.intp, width), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, values, lanes.width), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), emit


@intrinsic(prefer_literal=True)
def full(typing: Any, number: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _widened(context, builder, values[0], number, width.literal_value)

    return _Numbers(width.literal_value)(number, width), emit


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    signature = types.float64(lanes, types.intp)
    return signature, lambda _, builder, __, values: builder.extract_element(*values)


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0],
            _widened(context, builder, values[1], yes, mask.width),
            _widened(context, builder, values[2], no, mask.width),
        )

    return _Numbers(mask.width)(mask, yes, no), emit


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """The result of a comparison as an integer, lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), _INT64)

    return types.int64(mask), emit


@intrinsic
def cumulative_sum(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, width, gap = values[0], lanes.width, 1
        while gap < width:
            picks = [i - gap if i >= gap else width for i in range(width)]
            behind = _shuffle(builder, total, _splat(_DOUBLE, 0.0, width), picks)
            total, gap = builder.fadd(total, behind), 2 * gap
        return total

    return lanes(lanes), emit


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    """The maximum over the lanes, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        best, gap = values[0], 1
        while gap < lanes.width:
            other = _shuffle(builder, best, best, [i ^ gap for i in range(lanes.width)])
            best, gap = builder.select(builder.fcmp_ordered(">", other, best), other, best), 2 * gap
        return best

    return lanes(lanes), emit


# The upper 32 bits of a positive double, read as an integer, are 2²⁰·(1023 + log₂ x), with straight
# lines between the powers of two.
_OCTAVE, _BIAS = 2.0**20, 1023.0


@intrinsic
def _upper_word(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pattern = builder.bitcast(values[0], ir.VectorType(_INT64, lanes.width))
        upper = builder.lshr(pattern, _splat(_INT64, 32, lanes.width))
        word = builder.trunc(upper, ir.VectorType(_INT32, lanes.width))
        return builder.sitofp(word, values[0].type)

    return lanes(lanes), emit


@intrinsic
def _from_upper_word(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Converting NaN is undefined in LLVM, so it becomes 0 first.
        zero = _splat(_DOUBLE, 0.0, lanes.width)
        number = builder.select(builder.fcmp_ordered(">", values[0], zero), values[0], zero)
        word = builder.fptosi(number, ir.VectorType(_INT32, lanes.width))
        pattern = builder.zext(word, ir.VectorType(_INT64, lanes.width))
        upper = builder.shl(pattern, _splat(_INT64, 32, lanes.width))
        return builder.bitcast(upper, values[0].type)

    return lanes(lanes), emit


@inlined
def rough_log2(x: Lanes) -> Lanes:
    """log₂ x within 0.09, for x > 0; −1023 at 0."""
    return _upper_word(x) * (1 / _OCTAVE) - _BIAS


@inlined
def rough_exp2(x: Lanes) -> Lanes:
    """2ˣ within 7%, and exact at whole numbers, for abs(x) < 1023."""
    return _from_upper_word(x * _OCTAVE + _BIAS * _OCTAVE)


@intrinsic
def never_inline(typing: Any) -> Any:
    """Keeps the calling function apart, so that a tight loop in it has the registers to itself."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), emit


@intrinsic(prefer_literal=True)
def unrolled(typing: Any, body: Any, count: Any, carry: Any, arguments: Any) -> Any:
    """`for k in range(count): carry = body(k, carry, *arguments)`, with each k a constant.

    In an `inlined` body, offsets and branches that depend on k then fold away.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    call = typing.resolve_function_type(body, (types.intp, carry, *arguments), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function, result = context.get_function(body, call), values[2]
        rest = cgutils.unpack_tuple(builder, values[3])
        for k in range(count.literal_value):
            result = function(builder, (context.get_constant(types.intp, k), result, *rest))
        return result

    return carry(body, count, carry, arguments), emit
