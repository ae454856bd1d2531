"""Weighted PageRank on IP's arcs reversed: a retweeter's score flows to their sources, by S_ij / Q_i.

Teleports and users with no source both spread score evenly, so it is x = 1 + d·Ux, scaled to sum 1.
"""

import numpy as np

from ...algorithms.solution import MAX_PRODUCTS, Solution, Workspace
from ...columns.compiled import kernel
from ...graphs.graph import Graph, Matrix
from ...messages import SolverReport
from ..quotas import fill_quotas

DAMPING = 0.85

# For each user: x, and 1 / Q (0 with too few items, and negated for one who passes nothing on).
_X, _PER_ITEM = range(2)
# An arc from a user who both gets and gives score. The others' x is 1, so one pass settles their arcs.
_ARC = np.dtype([("giver", "u4"), ("taker", "u4"), ("weight", "f8"), ("sent", "f8")])


def pagerank(graph: Graph, min_items: int, tolerance: float, workspace: Workspace) -> Solution:
    """`graph` holds S_ij in row j, and the vector `items`."""
    workspace.reset()
    matrix, nodes = graph.matrix, graph.nodes
    state, arcs = workspace.vectors(nodes, 2, np.float64), workspace.take(graph.edges + 1, _ARC)
    gives = workspace.take(nodes, bool)
    fill_quotas(matrix, graph.vector("items"), state[:, _PER_ITEM])
    _start(matrix, min_items, state)
    count, total, onward, final = _first_sweep(matrix, state, gives, arcs)
    sweeps = _sweep(arcs[:onward], state, total, tolerance)
    _sweep(arcs[final:], state, np.inf, tolerance)
    users, scores = np.empty(nodes, np.int32), np.empty(nodes)
    ranked = _score(graph.users, state, gives, users, scores)
    report = SolverReport(False, sweeps + 1, sweeps < MAX_PRODUCTS)
    return Solution(users[:ranked], {"baseline.pagerank": scores[:ranked]}, count, report)


@kernel
def _start(matrix: Matrix, min_items: int, state: np.ndarray) -> None:
    for node in range(len(state)):
        state[node, _X], count = 1.0, state[node, _PER_ITEM]
        state[node, _PER_ITEM] = (count >= min_items) / (count if matrix.rows[node].length else -count)


@kernel
def _first_sweep(
    matrix: Matrix, state: np.ndarray, gives: np.ndarray, arcs: np.ndarray
) -> tuple[int, float, int, int]:
    """Pass on each x once, and list the arcs that will carry more: those to givers first, the rest last.

    Returns the number of arcs, a floor under the sum of x, and where the first list ends and the last begins.
    """
    count, total, onward, final = 0, 0.0, 0, len(arcs)
    for node in range(len(gives) - 1, -1, -1):  # least cited first, which is the way that score flows
        row, accepted = matrix.rows[node], 0.0
        start, end = np.uint64(row.start), np.uint64(row.start + row.length * (state[node, _PER_ITEM] > 0))
        for at in range(start, end):
            per_item = abs(state[matrix.entries[at].node, _PER_ITEM])
            accepted, count = accepted + per_item * matrix.entries[at].value, count + (per_item > 0)
        gives[node] = accepted > 0
        if accepted > 0:
            x, share, gets = state[node, _X], DAMPING / accepted, matrix.fans[node] > 0
            total += 1 + DAMPING * x
            for at in range(start, end):
                taker, per_item = matrix.entries[at].node, state[matrix.entries[at].node, _PER_ITEM]
                weight = share * abs(per_item) * matrix.entries[at].value
                state[taker, _X] += weight * x
                if gets:
                    arc = arcs[np.uint64(onward if per_item > 0 else final - 1)]
                    arc.giver, arc.taker, arc.weight, arc.sent = node, taker, weight, weight * x
                    onward, final = onward + (per_item > 0), final - (per_item < 0)
    return count, total, onward, final


@kernel
def _sweep(arcs: np.ndarray, state: np.ndarray, total: float, tolerance: float) -> int:
    """Gauss-Seidel by arc, which has no branch to mispredict.

    x lacks at most d / (1 - d) times what the last sweep added. Scaling to sum 1 may double that.
    """
    for sweep in range(MAX_PRODUCTS):
        added = 0.0
        for arc in arcs:
            due = arc.weight * state[arc.giver, _X]
            change, arc.sent = due - arc.sent, due
            state[arc.taker, _X] += change
            added += change
        total += added
        if 2 * DAMPING * added <= tolerance * (1 - DAMPING) * total:
            return sweep + 1
    return MAX_PRODUCTS


@kernel
def _score(
    slots: np.ndarray, state: np.ndarray, gives: np.ndarray, users: np.ndarray, scores: np.ndarray
) -> int:
    count, total = 0, 0.0
    for node in range(len(gives)):
        is_ranked = gives[node] | (state[node, _X] > 1)
        users[count], scores[count] = slots[node], state[node, _X]
        count, total = count + is_ranked, total + is_ranked * state[node, _X]
    for at in range(count):
        scores[at] /= total
    return count
