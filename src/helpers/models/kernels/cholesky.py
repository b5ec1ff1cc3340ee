"""A Cholesky factor, `H = R.T @ R`, that gains and loses one variable at a time.

`R` is the upper triangle of the leading `size` rows and columns of `factor`, with the
reciprocals of its diagonal stored in the diagonal's place.
"""

import math

import numpy as np

from helpers.models.kernels.vectors import add_multiple, dot, inner

#: A variable is collinear with the others if they leave it less than this share of its curvature.
_COLLINEAR = 1e-9


@inner
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by `inverse(H) @ vector`."""
    size = len(vector)
    _forward(factor, vector)
    for i in range(size - 1, -1, -1):
        vector[i] = (vector[i] - dot(vector[i + 1 :], factor[i][i + 1 :])) * factor[i, i]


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
    for i in range(len(vector)):
        vector[i] *= factor[i, i]
        add_multiple(vector[i + 1 :], -vector[i], factor[i][i + 1 :])
