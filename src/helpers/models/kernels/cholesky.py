"""A Cholesky factor, `H = R.T @ R`, that gains and loses one variable at a time.

`R` is the upper triangle of the leading `size` rows and columns of `factor`, with the
reciprocals of its diagonal stored in the diagonal's place.
"""

import math

import numpy as np

from helpers.models.kernels.vectors import dot, inner, merged

#: A variable is collinear with the others if they leave it less than this share of its curvature.
_COLLINEAR = 1e-9


@inner
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by `inverse(H) @ vector`."""
    _forward(factor, vector)
    _backward(factor, vector)


@inner
def append(factor: np.ndarray, column: np.ndarray) -> bool:
    """Border `H` with `column`, which ends in the new diagonal entry and is overwritten.

    Returns whether the variable is independent of the others. If not, it is given a little
    curvature of its own, so that a Newton step runs far along the direction that is flat.
    """
    size = len(column) - 1
    border, floor = column[:size], _COLLINEAR * max(column[size], _COLLINEAR)
    _forward(factor, border)
    for i in range(size):
        factor[i, size] = border[i]
    pivot = column[size] - dot(border, border)
    factor[size, size] = 1 / math.sqrt(max(pivot, floor))
    return pivot > floor


@inner
def remove(factor: np.ndarray, size: int, position: int) -> None:
    """Delete a variable, and restore the triangle by Givens rotations."""
    for i in range(size):
        row = factor[i][max(position, i - 1) : size]
        if i > position:
            factor[i, i] = 1 / factor[i, i]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(position, size - 1):
        upper, lower = factor[i][i : size - 1], factor[i + 1][i : size - 1]
        reciprocal = 1 / math.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        cos, sin = upper[0] * reciprocal, lower[0] * reciprocal
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]
        upper[0] = reciprocal


@inner
def _forward(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by `inverse(R.T) @ vector`, four rows to each pass over it."""
    size = len(vector)
    for top in range(0, size, 4):
        end = min(top + 4, size)
        for i in range(top, end):
            vector[i] *= factor[i, i]
            for j in range(i + 1, end):
                vector[j] -= vector[i] * factor[i, j]
        if end < size:
            rest, (a, b, c, d) = vector[end:], _four_rows(factor, top)
            wa, wb, wc, wd = vector[top], vector[top + 1], vector[top + 2], vector[top + 3]
            for j in range(len(rest)):
                rest[j] -= wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]


@inner
def _backward(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by `inverse(R) @ vector`, likewise."""
    size = len(vector)
    for top in range((size - 1) // 4 * 4, -1, -4):
        end = min(top + 4, size)
        if end < size:
            rest, (a, b, c, d) = vector[end:], _four_rows(factor, top)
            wa, wb, wc, wd = vector[top], vector[top + 1], vector[top + 2], vector[top + 3]
            for j in range(len(rest)):
                x = rest[j]
                wa, wb, wc, wd = wa - a[j] * x, wb - b[j] * x, wc - c[j] * x, wd - d[j] * x
            vector[top], vector[top + 1], vector[top + 2], vector[top + 3] = wa, wb, wc, wd
        for i in range(end - 1, top - 1, -1):
            for j in range(i + 1, end):
                vector[i] -= factor[i, j] * vector[j]
            vector[i] *= factor[i, i]


@merged
def _four_rows(factor: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    """What lies to the right of the four by four block on the diagonal."""
    end = top + 4
    return factor[top][end:], factor[top + 1][end:], factor[top + 2][end:], factor[top + 3][end:]
