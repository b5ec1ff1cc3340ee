"""Arithmetic that the kernels share, written so that the compiler can vectorise it."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

# Sums may be reordered, but NaN and infinity keep their meaning.
_ARITHMETIC = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_INNER = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_ARITHMETIC}

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def entry_point(kernel: Callable[..., Any]) -> Any:
    """A kernel that Python calls. Its machine code, with all that it calls, is kept on disk."""
    # numba notices a change only to the kernel's own file, and would keep its callees' old code.
    kernel.__qualname__ += f"_{_SOURCES:x}"
    return njit(cache=True, nogil=True, **_ARITHMETIC)(kernel)


#: A kernel that only kernels call. It cannot allocate, and so need not count references.
inner = njit(**_INNER)
#: An `inner` kernel that is merged into its caller, since passing a tuple of arrays copies it.
merged = njit(forceinline=True, **_INNER)

#: `exp` clips its argument here, so that the square of its result is still finite.
EXP_LIMIT = 340.0
_LOG_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023


@inner
def exp(x: float) -> float:
    """The exponential to 13 digits. A call to the C library would stop a loop from vectorising."""
    x = min(max(x, -EXP_LIMIT), EXP_LIMIT)
    doublings = np.floor(x * (1 / _LOG_2) + 0.5)
    rest = x - doublings * _LOG_2
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    power_of_two = np.int64((np.int32(doublings) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * power_of_two.view(np.float64)


@inner
def sum_of_logs(values: np.ndarray) -> float:
    """The sum of the logarithms of positive numbers: add exponents and multiply mantissas."""
    total = 0.0
    for start in range(0, len(values), 1000):  # the product of 1,000 mantissas is finite
        chunk = values[start : start + 1000]
        exponents, product = np.int64(0), 1.0
        for i in range(len(chunk)):
            bits = np.float64(chunk[i]).view(np.int64)
            exponent = (bits >> _MANTISSA_BITS) - _EXPONENT_BIAS
            exponents += exponent
            product *= np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
        total += math.log(product) + exponents * _LOG_2
    return total


@inner
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add_multiple(total: np.ndarray, multiple: float, values: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += multiple * values[i]


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def dot_rows(matrix: np.ndarray, rows: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """`out = matrix[rows] @ vector`, four rows to each pass over the vector."""
    last = len(rows) - 1
    for k in range(0, len(rows), 4):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b, c, d = matrix[rows[k]], matrix[rows[k1]], matrix[rows[k2]], matrix[rows[k3]]
        sum_a = sum_b = sum_c = sum_d = 0.0
        for i in range(len(vector)):
            sum_a += a[i] * vector[i]
            sum_b += b[i] * vector[i]
            sum_c += c[i] * vector[i]
            sum_d += d[i] * vector[i]
        out[k], out[k1], out[k2], out[k3] = sum_a, sum_b, sum_c, sum_d


@inner
def dot_rows_twice(
    matrix: np.ndarray, rows: np.ndarray, vectors: np.ndarray, out: np.ndarray
) -> None:
    """`dot_rows` for two vectors, at little more than the cost of one: the matrix is read once."""
    last, u, v = len(rows) - 1, vectors[0], vectors[1]
    for k in range(0, len(rows), 4):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b, c, d = matrix[rows[k]], matrix[rows[k1]], matrix[rows[k2]], matrix[rows[k3]]
        au = bu = cu = du = av = bv = cv = dv = 0.0
        for i in range(len(u)):
            au, bu, cu, du = au + a[i] * u[i], bu + b[i] * u[i], cu + c[i] * u[i], du + d[i] * u[i]
            av, bv, cv, dv = av + a[i] * v[i], bv + b[i] * v[i], cv + c[i] * v[i], dv + d[i] * v[i]
        out[0, k], out[0, k1], out[0, k2], out[0, k3] = au, bu, cu, du
        out[1, k], out[1, k1], out[1, k2], out[1, k3] = av, bv, cv, dv


@inner
def add_rows(matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, total: np.ndarray) -> None:
    """`total += weights[rows] @ matrix[rows]`, four rows to each pass over the total."""
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        j0, j1, j2, j3 = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        a, b, c, d = matrix[j0], matrix[j1], matrix[j2], matrix[j3]
        wa, wb, wc, wd = weights[j0], weights[j1], weights[j2], weights[j3]
        for i in range(len(total)):
            total[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for k in range(whole, len(rows)):
        add_multiple(total, weights[rows[k]], matrix[rows[k]])
