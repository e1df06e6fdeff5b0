"""Blocks of vector registers, for jitted kernels whose layout cannot be left to the compiler.

A tile is r x c vectors, each of four float64 lanes. Tiles add and multiply, and broadcast as
arrays do. Rows and columns of an array are named by an index, or by a tuple of them.

Nothing is checked: `load` and `store` need the cells of a row to be neighbours in memory.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, models, register_model, type_callable

from plsframe.compiling import intrinsic

_LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), _LANES)
_FLAGS = ("reassoc", "contract")


class Tile(types.Type):
    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        super().__init__(f"Tile({height}, {width})")

    @classmethod
    def over(cls, *axes: Any) -> "Tile":
        return cls(*(len(axis) if isinstance(axis, types.BaseTuple) else 1 for axis in axes))


@register_model(Tile)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.ArrayType(_VECTOR, tile.height * tile.width))


def _pointers(context: Any, builder: Any, kind: Any, arguments: Any, dense: bool) -> list[Any]:
    """To the cells that (M, rows, columns, ...) name, row by row."""
    array = context.make_array(kind)(context, builder, arguments[0])
    rows, columns = (
        [axis] if isinstance(axis.type, ir.IntType) else cgutils.unpack_tuple(builder, axis)
        for axis in arguments[1:3]
    )

    def pointer(i: Any, j: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kind, array, [i, j])

    if dense:
        return [builder.gep(pointer(i, j.type(0)), [j]) for i, j in product(rows, columns)]
    return [pointer(i, j) for i, j in product(rows, columns)]


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, _LANES)(order))


def _everywhere(builder: Any, value: Any) -> Any:
    blank = ir.VectorType(value.type, _LANES)(ir.Undefined)
    first = builder.insert_element(blank, value, cgutils.int32_t(0))
    return _shuffle(builder, first, blank, [0] * _LANES)


def _first(builder: Any, count: Any) -> Any:
    """Which lanes come before `count`."""
    lanes = ir.VectorType(count.type, _LANES)(list(range(_LANES)))
    return builder.icmp_signed("<", lanes, _everywhere(builder, count))


def _widened(builder: Any, dtype: Any, vector: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fpext(vector, _VECTOR)
    return (builder.sitofp if dtype.signed else builder.uitofp)(vector, _VECTOR)


def _masked(builder: Any, action: str, vector: Any, result: Any, *arguments: Any) -> Any:
    name = f"llvm.masked.{action}.v{_LANES}{vector.element.intrinsic_name}.p0"
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def loose(_: Any, M: Any) -> Any:
    """M, as read-only and of any strides: what it is passed to need be compiled only for that."""
    kind = M.copy(layout="A", readonly=True)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return impl_ret_borrowed(context, builder, kind, arguments[0])

    return kind(M), generate


@intrinsic
def zeros(_: Any, rows: Any, columns: Any) -> Any:
    """A tile of this shape."""
    tile = Tile.over(rows, columns)
    return tile(rows, columns), lambda context, *_: context.get_constant_null(tile)


@intrinsic
def load(_: Any, M: Any, rows: Any, columns: Any, count: Any) -> Any:
    """M[i, j : j + count] for each i and j, and zero in other lanes. None counts all four."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        stored, one = ir.VectorType(context.get_data_type(M.dtype), _LANES), cgutils.int32_t(1)

        def read(pointer: Any) -> Any:
            at = builder.bitcast(pointer, stored.as_pointer())
            if count == types.none:
                return builder.load(at, align=1)
            mask = _first(builder, arguments[3])
            return _masked(builder, "load", stored, stored, at, one, mask, stored(None))

        vectors = map(read, _pointers(context, builder, M, arguments, True))
        return cgutils.pack_array(builder, [_widened(builder, M.dtype, v) for v in vectors])

    return Tile.over(rows, columns)(M, rows, columns, count), generate


@intrinsic
def store(_: Any, M: Any, rows: Any, columns: Any, count: Any, tile: Any) -> Any:
    """The reverse of `load`, for an M of float64."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointers, one = _pointers(context, builder, M, arguments, True), cgutils.int32_t(1)
        for pointer, v in zip(pointers, cgutils.unpack_tuple(builder, arguments[4]), strict=True):
            at = builder.bitcast(pointer, _VECTOR.as_pointer())
            if count == types.none:
                builder.store(v, at, align=1)
            else:
                mask = _first(builder, arguments[3])
                _masked(builder, "store", _VECTOR, ir.VoidType(), v, at, one, mask)

    return types.none(M, rows, columns, count, tile), generate


@intrinsic
def repeat(_: Any, M: Any, rows: Any, columns: Any) -> Any:
    """M[i, j] in every lane, for each i and j of an M of float64."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        cells = map(builder.load, _pointers(context, builder, M, arguments, False))
        return cgutils.pack_array(builder, [_everywhere(builder, cell) for cell in cells])

    return Tile.over(rows, columns)(M, rows, columns), generate


@intrinsic
def turn(_: Any, tile: Any) -> Any:
    """A column as a row, or a row as a column."""
    return Tile(tile.width, tile.height)(tile), lambda *given: given[-1][0]


@intrinsic
def down(_: Any, tile: Any) -> Any:
    """The sum of a column's vectors."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total, *others = cgutils.unpack_tuple(builder, arguments[0])
        for vector in others:
            total = builder.fadd(total, vector, flags=_FLAGS)
        return cgutils.pack_array(builder, [total])

    return Tile(1, 1)(tile), generate


@intrinsic
def across(_: Any, tile: Any) -> Any:
    """The sum of each vector's lanes. Those of four rows make the lanes of one."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        cells = cgutils.unpack_tuple(builder, arguments[0])
        fours = product(range(0, tile.height, _LANES), range(tile.width), range(_LANES))
        vectors = [cells[(i + k) * tile.width + j] for i, j, k in fours]
        for one, other in ([0, 4, 2, 6], [1, 5, 3, 7]), ([0, 1, 4, 5], [2, 3, 6, 7]):
            vectors = [
                builder.fadd(_shuffle(builder, a, b, one), _shuffle(builder, a, b, other))
                for a, b in zip(vectors[::2], vectors[1::2], strict=True)
            ]
        return cgutils.pack_array(builder, vectors)

    return Tile(tile.height // _LANES, tile.width)(tile), generate


def _broadcast(instruction: str, operation: Callable[..., Any]) -> None:
    @type_callable(operation)
    def result(_: Any) -> Any:
        def of(a: Any, b: Any) -> Tile | None:
            both = isinstance(a, Tile) and isinstance(b, Tile)
            return Tile(max(a.height, b.height), max(a.width, b.width)) if both else None

        return of

    @lower_builtin(operation, Tile, Tile)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def cell(i: int, j: int) -> Any:
            left, right = (
                builder.extract_value(value, i % tile.height * tile.width + j % tile.width)
                for value, tile in zip(arguments, signature.args, strict=True)
            )
            return getattr(builder, instruction)(left, right, flags=_FLAGS)

        cells = product(range(signature.return_type.height), range(signature.return_type.width))
        return cgutils.pack_array(builder, [cell(i, j) for i, j in cells])


_broadcast("fadd", operator.add)
_broadcast("fadd", operator.iadd)
_broadcast("fmul", operator.mul)
