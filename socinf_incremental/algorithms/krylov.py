"""Krylov solvers for x = damping·Mx + b, where M is a two-step product."""

import numpy as np

from ..columns.compiled import inlined, kernel, numeric_kernel
from .solution import MAX_PRODUCTS
from .two_step import TwoStep, dot, multiply

BICGSTAB_VECTORS = 6
_BICGSTAB_STEPS = 200


@numeric_kernel
def _apply(
    matrix: TwoStep,
    damping: float,
    keep: np.ndarray,
    scale: np.ndarray,
    x: np.ndarray,
    scaled: np.ndarray,
    y: np.ndarray,
) -> None:
    for at in range(len(x)):
        scaled[at] = scale[at] * x[at]
    multiply(matrix, scaled, y)
    for at in range(len(x)):
        y[at] = keep[at] * x[at] - np.float32(damping) * y[at]


@numeric_kernel
def _step(
    length: float, direction: np.ndarray, image: np.ndarray, solution: np.ndarray, residual: np.ndarray
) -> float:
    size = 0.0
    for at in range(len(residual)):
        solution[at] += np.float32(length) * direction[at]
        residual[at] -= np.float32(length) * image[at]
        size += abs(residual[at])
    return size


@kernel
def bicgstab(
    matrix: TwoStep,
    damping: float,
    keep: np.ndarray,
    scale: np.ndarray,
    residual: np.ndarray,
    target: float,
    work: np.ndarray,
) -> int:
    """Solve `(diag(keep) - damping·M·diag(scale)) e = residual` into `work[0]`, to an L1 residual of `target`.

    It runs in single precision and may break down: the caller measures the result. Returns the products made.
    """
    solution, shadow, direction, image, second, scaled = work[0], work[1], work[2], work[3], work[4], work[5]
    for at in range(len(residual)):
        solution[at], shadow[at], direction[at] = 0, residual[at], residual[at]
    rho = dot(shadow, residual)
    for step in range(_BICGSTAB_STEPS):
        _apply(matrix, damping, keep, scale, direction, scaled, image)
        alpha = rho / dot(shadow, image)
        if not np.isfinite(alpha) or _step(alpha, direction, image, solution, residual) <= target:
            return 2 * step + 1
        _apply(matrix, damping, keep, scale, residual, scaled, second)
        omega = dot(second, residual) / dot(second, second)
        if not np.isfinite(omega):
            return 2 * step + 2
        for at in range(len(residual)):
            scaled[at] = residual[at]
        if _step(omega, scaled, second, solution, residual) <= target:
            return 2 * step + 2
        previous, rho = rho, dot(shadow, residual)
        beta = np.float32(rho / previous * alpha / omega)
        for at in range(len(residual)):
            direction[at] = residual[at] + beta * (direction[at] - np.float32(omega) * image[at])
    return 2 * _BICGSTAB_STEPS


@inlined
def _is_close(damping: float, largest: float, tolerance: float, rr: float, xx: float, x_mx: float) -> bool:
    # ‖error‖ ≤ ‖r‖ / (1 - damping), and ‖A·error‖ ≤ σ‖error‖ where M = AᵀA, so ‖Ax‖² = x·Mx.
    return rr <= (tolerance * (1 - damping)) ** 2 * min(xx, x_mx / largest)


@numeric_kernel
def conjugate_gradients(
    matrix: TwoStep,
    damping: float,
    largest: float,
    b: np.ndarray,
    x: np.ndarray,
    image: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
    tolerance: float,
) -> tuple[int, bool]:
    """Solve x = damping·Mx / largest + b from `x`, whose product is in `image`, for M = AᵀA.

    Both x and Ax end within a relative L2 error of `tolerance`. Returns the products made, and whether so.
    """
    factor = damping / largest
    for at in range(len(x)):
        residual[at] = direction[at] = b[at] + factor * image[at] - x[at]
    rr, xx, x_mx = dot(residual, residual), dot(x, x), dot(x, image)
    for products in range(MAX_PRODUCTS):
        if _is_close(damping, largest, tolerance, rr, xx, x_mx):
            return products, True
        multiply(matrix, direction, image)
        dd = d_md = x_md = 0.0
        for at in range(len(x)):
            dd += direction[at] * direction[at]
            d_md += direction[at] * image[at]
            x_md += x[at] * image[at]
        length = rr / (dd - factor * d_md)
        previous, rr, xx, x_mx = rr, 0.0, 0.0, x_mx + length * (2 * x_md + length * d_md)
        for at in range(len(x)):
            x[at] += length * direction[at]
            residual[at] -= length * (direction[at] - factor * image[at])
            rr += residual[at] * residual[at]
            xx += x[at] * x[at]
        for at in range(len(x)):
            direction[at] = residual[at] + rr / previous * direction[at]
    return MAX_PRODUCTS, False
