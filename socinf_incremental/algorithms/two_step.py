"""The product that IP and CASINO both iterate: from the cited users to those who cite them, and back."""

from typing import NamedTuple

import numpy as np

from ..columns.compiled import numeric_kernel


class TwoStep(NamedTuple):
    """`diag(diagonal) + Σ out·intoᵀ` over the rows. A row of one entry is folded into the diagonal."""

    ends: np.ndarray
    columns: np.ndarray
    into: np.ndarray
    out: np.ndarray
    diagonal: np.ndarray


@numeric_kernel
def multiply(matrix: TwoStep, x: np.ndarray, y: np.ndarray) -> None:
    ends, columns, into, out, diagonal = matrix
    for at in range(len(x)):
        y[at] = diagonal[at] * x[at]
    one = np.uint64(1)
    start = np.uint64(0)
    # Each row is gathered and scattered while it is in the cache, so the middle vector is never stored.
    for row in range(len(ends)):
        end = np.uint64(ends[row])
        total, at = into[start] * x[columns[start]], start + one
        while at < end:
            total, at = total + into[at] * x[columns[at]], at + one
        while start < end:
            y[columns[start]] += out[start] * total
            start += one


@numeric_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for at in range(len(a)):
        total += np.float64(a[at]) * b[at]
    return total
