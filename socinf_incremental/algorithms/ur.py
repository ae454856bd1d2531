"""U-R (Huang and Xiong, 2013): PageRank that favours active users.

UR(u) = (1 - p) + p·Σ UR(v)·W_u / Σ W_k, over u's followers v and all the k that each follows.
"""

import numpy as np

from ..columns.compiled import kernel
from ..graphs.graph import Graph, Matrix, look_ahead
from ..messages import SolverReport
from ..settings import Settings
from .solution import MAX_PRODUCTS, Solution, Workspace

# A node's W and the sum of UR(v) / ΣW over its followers, side by side since they are read together.
_WEIGHT, _INFLOW = range(2)
# What a follower has passed on so far, and 1 / ΣW.
_SENT, _SHARE = range(2)


def solve(graph: Graph, settings: Settings, workspace: Workspace) -> Solution:
    graph.tidy()
    workspace.reset()
    nodes, p = graph.nodes, settings.ur.p
    cited, followers = workspace.vectors(nodes, 2, np.float64), workspace.vectors(nodes, 2, np.float64)
    weights, last = graph.vector("weight"), graph.vector("x")
    edges, warm = _start(graph.matrix, weights, last, p, cited, followers)
    sweeps, converged = _push(graph.matrix, p, settings.tolerance, cited, followers)
    users, scores = np.empty(nodes, np.int32), np.empty(nodes)
    count = _score(graph.users, cited, p, last, users, scores)
    return Solution(
        users[:count], {"ur.influence": scores[:count]}, edges, SolverReport(warm, sweeps + 1, converged)
    )


@kernel
def _start(
    matrix: Matrix, weights: np.ndarray, last: np.ndarray, p: float, cited: np.ndarray, followers: np.ndarray
) -> tuple[int, bool]:
    """Let everyone pass on their last score. Returns the ranked users' edges, and whether it is warm."""
    edges, warm = 0, False
    for node in range(len(weights)):
        cited[node, _WEIGHT], cited[node, _INFLOW] = weights[node], 0.0
        warm |= last[node] != 0
    for node in range(len(weights)):
        row, total = matrix.rows[node], 0.0
        start, end = np.uint64(row.start), np.uint64(row.start + row.length * (weights[node] >= 0))
        for at in range(start, end):
            look_ahead(matrix, at, cited)
            weight = cited[matrix.entries[at].node, _WEIGHT]
            total, edges = total + max(weight, 0.0), edges + (weight >= 0)
        sent, share = max(np.float64(last[node]), 1 - p), 1 / total if total > 0 else 0.0
        followers[node, _SENT], followers[node, _SHARE] = sent, share
        for at in range(start, end):
            cited[matrix.entries[at].node, _INFLOW] += sent * share
    return edges, warm


@kernel
def _push(
    matrix: Matrix, p: float, tolerance: float, cited: np.ndarray, followers: np.ndarray
) -> tuple[int, bool]:
    """Sweep until the L1 error, at most p / (1 - p) times the score not yet passed on, is small enough.

    Changes too small to matter are left where they are, so a warm sweep touches few edges.
    """
    floor = 0.0
    for node in range(len(cited)):
        floor += (1 - p) * (cited[node, _WEIGHT] >= 0)
    allowed = tolerance * floor * (1 - p) / max(p, 1e-9)
    threshold = allowed / (2 * len(matrix.entries) + 1)
    for sweep in range(MAX_PRODUCTS):
        left = pushed = total = 0.0
        # From the least cited to the most, which is the way that score flows.
        for node in range(len(cited) - 1, -1, -1):
            at_node = np.uint64(node)
            weight, share = cited[at_node, _WEIGHT], followers[at_node, _SHARE]
            score = 1 - p + p * weight * cited[at_node, _INFLOW] if weight >= 0 else 0.0
            change = score - followers[at_node, _SENT] if share > 0 else 0.0
            total += score
            row = matrix.rows[at_node]
            if abs(change) <= threshold * row.length:
                left += abs(change)
                continue
            followers[at_node, _SENT], pushed = score, pushed + abs(change)
            for at in range(np.uint64(row.start), np.uint64(row.start + row.length)):
                cited[matrix.entries[at].node, _INFLOW] += change * share
        unsent = left + p * pushed
        if p * unsent <= (1 - p) * tolerance * max(floor, total - (left + pushed) / (1 - p)):
            return sweep + 1, True
    return MAX_PRODUCTS, False


@kernel
def _score(
    slots: np.ndarray, cited: np.ndarray, p: float, last: np.ndarray, users: np.ndarray, scores: np.ndarray
) -> int:
    count = 0
    for node in range(len(cited)):
        score = 1 - p + p * max(cited[node, _WEIGHT] * cited[node, _INFLOW], 0.0)
        users[np.uint64(count)], scores[np.uint64(count)], last[node] = slots[node], score, score
        count += cited[node, _WEIGHT] >= 0
    return count
