"""CASINO (Li, Bhowmick and Sun, 2011): signed influence and conformity.

With σ the largest singular value of A, x = (1 - r)·AᵀA x / σ² + Aᵀ1. Influence is x and conformity is Ax.
"""

import numpy as np

from ..columns.compiled import inlined, kernel, numeric_kernel
from ..graphs.graph import Matrix
from ..graphs.signed import SignedGraph
from ..messages import SolverReport
from ..settings import Settings
from .krylov import conjugate_gradients
from .lanczos import Lanczos, bound_second, cold_largest, scale, warm_largest
from .solution import MAX_PRODUCTS, Solution, Workspace
from .two_step import TwoStep, dot, multiply

_CLEAR_LEAD = 0.95  # the second eigenvalue must stay under this share of the first for a warm estimate


def solve(graph: SignedGraph, settings: Settings, workspace: Workspace) -> Solution:
    graph.tidy()
    workspace.reset()
    matrix, nodes = graph.matrix, graph.nodes
    size = int(np.count_nonzero(matrix.fans))
    place, signs = workspace.take(nodes, np.uint32), workspace.take(graph.edges, np.int8)
    work = workspace.vectors(7, size, np.float64)
    product = TwoStep(
        workspace.take(nodes, np.uint32), workspace.take(graph.edges, np.uint32), signs, signs, work[0]
    )
    b, x, last = work[1], work[2], graph.vector("x")
    rows = _fold(matrix, last, place, product, b, x)
    product = product._replace(ends=product.ends[:rows])
    if settings.casino.rounds:
        warm, products, converged = False, _iterate(product, b, x, work[3], settings.casino.rounds), True
    else:
        tridiagonal = workspace.vectors(2, MAX_PRODUCTS, np.float64)
        run = Lanczos(work[4:], tridiagonal[0], tridiagonal[1])
        drift = graph.vector("drift")
        graph.rival, warm, products, converged = _solve(
            product, run, b, x, work[3], graph.rival, drift, settings.restart, settings.tolerance
        )
    users, scores = np.empty(nodes, np.int32), np.empty((2, nodes))
    count = _score(matrix, graph.users, place, x, last, users, scores[0], scores[1])
    named = {"casino.influence": scores[0, :count], "casino.conformity": scores[1, :count]}
    return Solution(users[:count], named, graph.edges, SolverReport(warm, products, converged))


@inlined
def _sign(value: int) -> int:
    return (value >> 31) | 1


@kernel
def _fold(
    matrix: Matrix, last: np.ndarray, place: np.ndarray, product: TwoStep, b: np.ndarray, x: np.ndarray
) -> int:
    """Fill in AᵀA over the cited users, b = Aᵀ1, and the warm start. Returns the rows of the product."""
    size = rows = end = 0
    for node in range(len(place)):
        if matrix.fans[node]:
            place[node], x[size], b[size], product.diagonal[size] = size, last[node], 0, 0
            size += 1
    for row in matrix.rows:
        for at in range(np.uint64(row.start), np.uint64(row.start + row.length)):
            column, sign = place[matrix.entries[at].node], _sign(matrix.entries[at].value)
            b[column] += sign
            if row.length == 1:
                product.diagonal[column] += 1
            else:
                product.columns[np.uint64(end)], product.into[np.uint64(end)], end = column, sign, end + 1
        if row.length > 1:
            product.ends[rows], rows = end, rows + 1
    return rows


@kernel
def _moved(drift: np.ndarray) -> float:
    """A bound on how far any singular value has moved: ‖Δ‖₂² ≤ ‖Δ‖₁‖Δ‖∞."""
    row = column = 0
    for node in range(len(drift)):
        row, column = max(row, drift[node, 0]), max(column, drift[node, 1])
    return np.sqrt(np.float64(row) * column)


@kernel
def _solve(
    product: TwoStep,
    run: Lanczos,
    b: np.ndarray,
    x: np.ndarray,
    image: np.ndarray,
    rival: float,
    drift: np.ndarray,
    restart: float,
    tolerance: float,
) -> tuple[float, bool, int, bool]:
    """Returns the new bound on the second singular value, and the solver's report."""
    if dot(b, b) == 0 or restart == 1:
        for at in range(len(x)):
            x[at] = b[at]
        return rival, False, 0, True
    # An error in σ² shows in the scores 1 / restart times as large.
    error, length = tolerance * restart / 4, np.sqrt(dot(x, x))
    is_warm, largest, products, found = length > 0, 0.0, 0, False
    if is_warm:
        scale(x, 1 / length)
        multiply(product, x, image)
        products, limit, second = 1, _CLEAR_LEAD * dot(x, image), (rival + _moved(drift)) ** 2
        if second >= limit:
            second, steps = bound_second(product, run, x, limit)
            rival, products = np.sqrt(second), products + steps
            for node in range(len(drift)):
                drift[node, 0] = drift[node, 1] = 0
        if second < limit:
            largest, steps, found = warm_largest(product, run, x, image, second, error)
            products += steps
    else:
        for at in range(len(x)):
            image[at] = 0
    if not found:
        largest, steps, found = cold_largest(product, run, error)
        products += steps
    if is_warm:
        length = dot(x, b) / (1 - (1 - restart) * dot(x, image) / largest)  # the best multiple of the start
        scale(x, length)
        scale(image, length)
    steps, solved = conjugate_gradients(
        product, 1 - restart, largest, b, x, image, run.vectors[0], run.vectors[1], 0.7 * tolerance
    )
    return rival, is_warm, products + steps, found and solved


@kernel
def _iterate(product: TwoStep, b: np.ndarray, x: np.ndarray, image: np.ndarray, rounds: int) -> int:
    """The paper's influence after these rounds: (AᵀA)ᵏ applied to Aᵀ1 for odd rounds, and to 1 for even ones."""
    for at in range(len(x)):
        x[at] = b[at] if rounds % 2 else 1.0
    for _ in range(rounds // 2):
        multiply(product, x, image)
        length = np.sqrt(dot(image, image))
        for at in range(len(x)):
            x[at] = image[at] / length if length else 0.0
    return rounds


@numeric_kernel
def _score(
    matrix: Matrix,
    slots: np.ndarray,
    place: np.ndarray,
    x: np.ndarray,
    last: np.ndarray,
    users: np.ndarray,
    influence: np.ndarray,
    conformity: np.ndarray,
) -> int:
    length = np.sqrt(dot(x, x))
    scale(x, 1 / length if length else 0.0)
    count, square = 0, 0.0
    for node in range(len(place)):
        row, total = matrix.rows[node], 0.0
        last[node] = own = x[place[node]] if matrix.fans[node] else 0.0
        for at in range(np.uint64(row.start), np.uint64(row.start + row.length)):
            total += _sign(matrix.entries[at].value) * x[place[matrix.entries[at].node]]
        if row.length or matrix.fans[node]:
            users[count], influence[count], conformity[count] = slots[node], own, total
            count, square = count + 1, square + total * total
    scale(conformity[:count], 1 / np.sqrt(square) if square else 0.0)
    return count
