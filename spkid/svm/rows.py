"""Arithmetic on single rows of float32 matrices, for use inside compiled kernels.

Solvers spend their time on rows of a few dozen to a few hundred numbers. A loop that Numba
vectorises itself handles the tail of such a row one number at a time, and each row view counts a
reference on memory that all threads share. So rows are padded to whole vectors, and these
functions address them in place. They check no bounds: pass only matrices from `padded_zeros`.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from spkid.compute import Array

LANES = 16  # float32 numbers in a cache line, and in the widest vector register
_FAST = ("reassoc", "contract", "nsz")


def padded_zeros(rows: int, columns: int) -> Array:
    """A float32 matrix of at least `columns` columns, whose rows are whole cache lines."""
    width = -(-columns // LANES) * LANES
    buffer = np.zeros(rows * width + LANES, np.float32)
    skip = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[skip : skip + rows * width].reshape(rows, width)


def _are_matrices(*kinds: Any) -> bool:
    return all(
        isinstance(kind, types.Array)
        and (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")
        for kind in kinds
    )


def _row(context: Any, builder: Any, kind: Any, matrix: Any, index: Any) -> tuple[Any, Any]:
    """A pointer to a row's first vector, and its number of vectors."""
    array = context.make_array(kind)(context, builder, matrix)
    width = builder.extract_value(array.shape, 1)
    first = builder.gep(array.data, [builder.mul(index, width)])
    vectors = builder.bitcast(first, ir.VectorType(ir.FloatType(), LANES).as_pointer())
    return vectors, builder.udiv(width, width.type(LANES))


def _lanes(indices: Any) -> Any:
    indices = list(indices)
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)


def _dot_in(precision: Any) -> Callable[[Array, int, Array, int], float]:
    def dot(typing: Any, A: Any, i: Any, B: Any, j: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left, count = _row(context, builder, A, args[0], args[1])
            right, _ = _row(context, builder, B, args[2], args[3])
            wide = ir.VectorType(context.get_value_type(precision), LANES)
            sums = cgutils.alloca_once_value(builder, ir.Constant(wide, None))
            with cgutils.for_range(builder, count) as loop:
                x, y = (builder.load(builder.gep(p, [loop.index]), align=4) for p in (left, right))
                if precision == types.float64:
                    x, y = builder.fpext(x, wide), builder.fpext(y, wide)
                product = builder.fmul(x, y, flags=_FAST)
                builder.store(builder.fadd(builder.load(sums), product, flags=_FAST), sums)
            total = builder.load(sums)
            while (half := total.type.count // 2) > 0:
                low = builder.shuffle_vector(total, total, _lanes(range(half)))
                high = builder.shuffle_vector(total, total, _lanes(range(half, 2 * half)))
                total = builder.fadd(low, high)
            first = builder.extract_element(total, ir.IntType(32)(0))
            return context.cast(builder, first, precision, types.float64)

        signature = types.float64(A, types.intp, B, types.intp)
        return (signature, build) if _are_matrices(A, B) else None

    return cast(Callable[[Array, int, Array, int], float], intrinsic(dot))


def _update(typing: Any, B: Any, j: Any, b: Any, a: Any, A: Any, i: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, count = _row(context, builder, B, args[0], args[1])
        source, _ = _row(context, builder, A, args[4], args[5])
        empty = ir.Constant(ir.VectorType(ir.FloatType(), LANES), None)
        firsts = (builder.insert_element(empty, x, ir.IntType(32)(0)) for x in args[2:4])
        own, other = (builder.shuffle_vector(x, x, _lanes([0] * LANES)) for x in firsts)
        with cgutils.for_range(builder, count) as loop:
            place = builder.gep(target, [loop.index])
            old = builder.load(place, align=4)
            added = builder.load(builder.gep(source, [loop.index]), align=4)
            # The change is summed first: in float32, 1 + b would lose most digits of a small b.
            change = builder.fadd(
                builder.fmul(own, old, flags=("contract",)),
                builder.fmul(other, added, flags=("contract",)),
                flags=("contract",),
            )
            builder.store(builder.fadd(old, change), place, align=4)
        return context.get_dummy_value()

    signature = types.void(B, types.intp, types.float32, types.float32, A, types.intp)
    return (signature, build) if _are_matrices(A, B) else None


#: `dot(A, i, B, j)` is `A[i] @ B[j]`, summed in float32.
dot = _dot_in(types.float32)
#: `exact_dot(A, i, B, j)` is the same, summed in float64.
exact_dot = _dot_in(types.float64)
#: `update(B, j, b, a, A, i)` is `B[j] += b * B[j] + a * A[i]`.
update = cast(Callable[[Array, int, float, float, Array, int], None], intrinsic(_update))
