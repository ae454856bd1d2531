"""The product that IP and CASINO both iterate: from the cited users to those who cite them, and back."""

from typing import NamedTuple

import numpy as np

from ..columns.compiled import kernel, numeric_kernel


class TwoStep(NamedTuple):
    """`diag(diagonal) + Σ weight·out·intoᵀ` over the rows. A row of one entry is folded into the diagonal."""

    ends: np.ndarray
    columns: np.ndarray
    into: np.ndarray
    out: np.ndarray
    weights: np.ndarray
    diagonal: np.ndarray

    def first_rows(self, count: int) -> "TwoStep":
        return self._replace(ends=self.ends[:count])


@kernel
def multiply(matrix: TwoStep, x: np.ndarray, y: np.ndarray) -> None:
    ends, columns, into, out, weights, diagonal = matrix
    for at in range(len(x)):
        y[at] = diagonal[at] * x[at]
    one, two, start = np.uint64(1), np.uint64(2), np.uint64(0)
    # Each row is gathered and scattered while it is in the cache, so the middle vector is never stored.
    for row in range(len(ends)):
        end, second = np.uint64(ends[row]), start + one
        a, b = columns[start], columns[second]  # most rows have just these two
        total = into[start] * x[a] + into[second] * x[b]
        for at in range(start + two, end):
            total += into[at] * x[columns[at]]
        total *= weights[row]
        y[a] += out[start] * total
        y[b] += out[second] * total
        for at in range(start + two, end):
            y[columns[at]] += out[at] * total
        start = end


@numeric_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@kernel
def copy_scaled(source: np.ndarray, factor: float, out: np.ndarray) -> None:
    for at in range(len(source)):
        out[at] = factor * source[at]


@kernel
def scale(vector: np.ndarray, factor: float) -> None:
    for at in range(len(vector)):
        vector[at] *= factor


@kernel
def normalise(vector: np.ndarray) -> bool:
    """Scale to length 1, unless it is zero. Returns whether it was not."""
    square = dot(vector, vector)
    scale(vector, 1 / np.sqrt(square) if square > 0 else 0.0)
    return square > 0
