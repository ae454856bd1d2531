"""Weighted PageRank on IP's arcs reversed: a retweeter's score flows to their sources, by S_ij / Q_i.

Teleports and users with no source both spread score evenly, so it is x = 1 + d·Ux, scaled to sum 1.
"""

import numpy as np

from ..algorithms.solution import MAX_PRODUCTS, Solution
from ..columns.compiled import kernel
from ..graphs.graph import Graph, Matrix
from ..messages import SolverReport

DAMPING = 0.85

# For a source: 1 / Q (0 with too few items), and what has reached it, before that factor.
_PER_ITEM, _INFLOW = range(2)
# A user who both gets and gives score. Only these need more than one pass.
_RELAY = np.dtype([("node", "u4"), ("start", "u4"), ("end", "u4"), ("share", "f8"), ("sent", "f8")], True)


def pagerank(graph: Graph, min_items: int, tolerance: float) -> Solution:
    """`graph` holds S_ij in row j, and the vector `items`."""
    matrix, nodes = graph.matrix, graph.nodes
    sources, gives = np.zeros((nodes, 2)), np.empty(nodes, bool)
    relays = np.empty(np.count_nonzero(matrix.fans), _RELAY)
    _invert_items(matrix, graph.vector("items"), min_items, sources)
    arcs, givers, relay_count = _send_own(matrix, sources, gives, relays)
    # The sum of x is at least `givers`, and scaling to sum 1 may double the error.
    allowed = tolerance * givers * (1 - DAMPING) / 2
    sweeps = _relay(matrix.entries, relays[:relay_count], sources, allowed)
    ranked = gives | (sources[:, _INFLOW] * sources[:, _PER_ITEM] > 0)
    x = (1 + sources[:, _PER_ITEM] * sources[:, _INFLOW])[ranked]
    report = SolverReport(False, sweeps + 1, sweeps < MAX_PRODUCTS)
    return Solution(graph.users[:nodes][ranked], {"baseline.pagerank": x / (x.sum() or 1)}, arcs, report)


@kernel
def _invert_items(matrix: Matrix, items: np.ndarray, min_items: int, sources: np.ndarray) -> None:
    for entry in matrix.entries:
        if entry.value > 1:
            sources[entry.node, _PER_ITEM] = max(sources[entry.node, _PER_ITEM], entry.value)
    for node in range(len(items)):
        count = max(sources[node, _PER_ITEM], items[node], 1)
        sources[node, _PER_ITEM] = 1 / count if count >= min_items else 0.0


@kernel
def _send_own(
    matrix: Matrix, sources: np.ndarray, gives: np.ndarray, relays: np.ndarray
) -> tuple[int, int, int]:
    """Let each user pass on the 1 that they start with. Counts the arcs, the givers and the relays."""
    arcs = givers = count = 0
    for node in range(len(gives) - 1, -1, -1):  # least cited first, which is the way that score flows
        row, total = matrix.rows[node], 0.0
        start, end = np.uint64(row.start), np.uint64(row.start + row.length * (sources[node, _PER_ITEM] > 0))
        for at in range(start, end):
            per_item = sources[matrix.entries[at].node, _PER_ITEM]
            total, arcs = total + per_item * matrix.entries[at].value, arcs + (per_item > 0)
        gives[node] = total > 0
        if total > 0:
            share, givers = DAMPING / total, givers + 1
            for at in range(start, end):
                sources[matrix.entries[at].node, _INFLOW] += share * matrix.entries[at].value
            if matrix.fans[node]:
                relay, count = relays[count], count + 1
                relay.node, relay.start, relay.end, relay.share, relay.sent = node, start, end, share, 0.0
    return arcs, givers, count


@kernel
def _relay(entries: np.ndarray, relays: np.ndarray, sources: np.ndarray, allowed: float) -> int:
    """Sweep until under `allowed` is left to pass on. Amounts too small to matter stay where they are."""
    threshold = allowed / (2 * len(entries) + 1)
    for sweep in range(MAX_PRODUCTS):
        unsent = 0.0
        for relay in relays:
            got = sources[relay.node, _PER_ITEM] * sources[relay.node, _INFLOW]
            change = got - relay.sent
            unsent += change
            if change > threshold * (relay.end - relay.start):
                relay.sent, amount = got, change * relay.share
                for at in range(np.uint64(relay.start), np.uint64(relay.end)):
                    sources[entries[at].node, _INFLOW] += amount * entries[at].value
        if unsent <= allowed:
            return sweep + 1
    return MAX_PRODUCTS
