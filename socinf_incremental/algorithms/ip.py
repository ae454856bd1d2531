"""Influence-Passivity (Romero, Galuba, Asur and Huberman, 2011).

x = (1 - r)·U Vᵀx + s. Passivity is Vᵀx and influence is U Vᵀx. With w_ij = S_ij / Q_i, the rejection rate
v_ij is (Q_i - S_ij) / R_i, where R_i sums that numerator over i's arcs, so the matrix holds only S.
"""

from typing import NamedTuple

import numpy as np

from ..columns.compiled import kernel, numeric_kernel
from ..graphs.graph import Graph, Matrix
from ..messages import SolverReport
from ..settings import Settings
from .krylov import BICGSTAB_VECTORS, bicgstab
from .solution import MAX_PRODUCTS, Solution, Workspace
from .two_step import TwoStep

# What a pass needs of the user at an arc's far end, in one cache line.
_NODE = np.dtype(
    [("items", "i4"), ("place", "u4"), ("given", "f8"), ("got", "f8"), ("folded", "f4"), ("own", "f4")]
)
_SINGLE_PRECISION = 1e-5  # how far one inner solve can cut the residual
_NO_ARC = -1.0


class _Sources(NamedTuple):
    """The users with an outgoing arc."""

    nodes: np.ndarray
    rejection: np.ndarray  # 1 / R, or 0
    x: np.ndarray
    influence: np.ndarray


def solve(graph: Graph, settings: Settings, workspace: Workspace, min_items: int) -> Solution:
    """`graph` holds S_ij in row j, and the vectors `items` and `x`."""
    graph.tidy()
    workspace.reset()
    matrix, last = graph.matrix, graph.vector("x")
    nodes, passivity = workspace.take(graph.nodes, _NODE), workspace.take(graph.nodes, np.float64)
    arcs, size = _find_arcs(matrix, graph.vector("items"), min_items, nodes)
    sources = _Sources(workspace.take(size, np.uint32), *workspace.vectors(3, size, np.float64))
    warm = _number_sources(nodes, last, sources)
    if settings.ip.rounds:
        sources.x[:] = 1
        for _ in range(settings.ip.rounds):
            total = _sweep(matrix, nodes, sources, passivity, _NO_PRODUCT, 0.0)[0]
            np.divide(sources.influence, total or 1, out=sources.x)
        report = SolverReport(False, settings.ip.rounds, True)
    else:
        report = SolverReport(warm, *_refine(matrix, nodes, sources, passivity, arcs, settings, workspace))
    users, scores = np.empty(graph.nodes, np.int32), np.empty((2, graph.nodes))
    count = _score(graph.users, sources, passivity, last, users, scores[0], scores[1])
    return Solution(
        users[:count], {"ip.influence": scores[0, :count], "ip.passivity": scores[1, :count]}, arcs, report
    )


def _refine(
    matrix: Matrix,
    nodes: np.ndarray,
    sources: _Sources,
    passivity: np.ndarray,
    arcs: int,
    settings: Settings,
    workspace: Workspace,
) -> tuple[int, bool]:
    """Measure the residual in double precision, and correct for it in single, until the error is bounded."""
    size, damping = len(sources.x), 1 - settings.restart
    diagonal, keep, scale, residual = workspace.vectors(4, size, np.float32)
    work = workspace.vectors(BICGSTAB_VECTORS, size, np.float32)
    into, out = workspace.vectors(2, arcs, np.float32)
    product = TwoStep(
        workspace.take(len(nodes), np.uint32), workspace.take(arcs, np.uint32), into, out, diagonal
    )
    total, error, rows = _sweep(matrix, nodes, sources, passivity, product, damping)
    product = product._replace(ends=product.ends[:rows])
    _precondition(nodes, sources, damping, diagonal, keep, scale)
    products, krylov_helps = 1, True
    # U Vᵀ never lengthens a vector in L1, so x is off by at most residual / r. Scaling to sum 1 may double that.
    while error > (allowed := settings.tolerance * settings.restart * total / 2) and total > 0:
        if products >= MAX_PRODUCTS:
            return products, False
        if krylov_helps:
            _residual(sources, damping, 1 / error, residual)
            target = max(0.9 * allowed / error, _SINGLE_PRECISION)
            products += bicgstab(product, damping, keep, scale, residual, target, work)
            _correct(sources.x, work[0], keep, error, 1 / settings.restart)
        else:  # slow, but sure to converge
            sources.x[:] = 1 + damping * sources.influence
        previous = error
        total, error, _ = _sweep(matrix, nodes, sources, passivity, _NO_PRODUCT, damping)
        products, krylov_helps = products + 1, krylov_helps and error < previous / 2
    return products, True


_NO_PRODUCT = TwoStep(*np.empty((2, 0), np.uint32), *np.empty((3, 0), np.float32))


@kernel
def _find_arcs(matrix: Matrix, items: np.ndarray, min_items: int, nodes: np.ndarray) -> tuple[int, int]:
    """Set Q (0 for a user with too few items), and R in `got`. Returns the number of arcs and of sources."""
    for number in range(len(nodes)):
        node = nodes[number]
        node.items, node.place, node.got = max(items[number], 1), 0, 0.0
    for entry in matrix.entries:
        if entry.value > 1:
            nodes[entry.node].items = max(nodes[entry.node].items, entry.value)
    for node in nodes:
        node.items *= node.items >= min_items
    arcs = sources = 0
    for number in range(len(nodes)):
        row = matrix.rows[number]
        for at in range(np.uint64(row.start), np.uint64(row.start + row.length * (nodes[number].items > 0))):
            source = nodes[matrix.entries[at].node]
            is_arc = source.items > 0
            source.got += source.items - matrix.entries[at].value
            arcs, sources = arcs + is_arc, sources + (is_arc & (source.place == 0))
            source.place = is_arc
    return arcs, sources


@kernel
def _number_sources(nodes: np.ndarray, last: np.ndarray, sources: _Sources) -> bool:
    size, warm = 0, False
    for number in range(len(nodes)):
        node = nodes[number]
        if node.place:
            sources.nodes[size], sources.rejection[size] = number, 1 / node.got if node.got else 0.0
            sources.x[size], warm = max(last[number], 1), warm or last[number] > 0
            node.place, node.folded, node.own, size = size, 0, 0, size + 1
    return warm


@kernel
def _sweep(
    matrix: Matrix,
    nodes: np.ndarray,
    sources: _Sources,
    passivity: np.ndarray,
    product: TwoStep,
    damping: float,
) -> tuple[float, float, int]:
    """Set passivity to Vᵀx and influence to U Vᵀx, and fill in `product` unless it is empty.

    Returns their common sum, the residual's L1 norm, and the rows of `product`.
    """
    for at in range(len(sources.x)):
        node = nodes[sources.nodes[at]]
        node.given, node.got = sources.x[at] * sources.rejection[at], 0.0
    entries, builds = matrix.entries, len(product.columns) > 0
    rows = end = 0
    for number in range(len(nodes)):
        row = matrix.rows[number]
        start, stop = np.uint64(row.start), np.uint64(row.start + row.length * (nodes[number].items > 0))
        rejected, accepted, arcs = 0.0, 0.0, 0
        for at in range(start, stop):
            source = nodes[entries[at].node]
            if source.items:
                rejected += (source.items - entries[at].value) * source.given
                accepted, arcs = accepted + entries[at].value / source.items, arcs + 1
        passivity[number] = rejected if arcs else _NO_ARC
        for at in range(start, stop):
            source = nodes[entries[at].node]
            if source.items:
                acceptance = entries[at].value / (source.items * accepted)
                source.got += acceptance * rejected
                if builds:
                    rejects = source.items - entries[at].value
                    source.own += acceptance * rejects
                    source.folded += rejects * (arcs == 1)
                    place = np.uint64(end)
                    product.columns[place], product.into[place], product.out[place] = (
                        source.place,
                        rejects,
                        acceptance,
                    )
                    end += arcs > 1
        if builds and arcs > 1:
            product.ends[rows], rows = end, rows + 1
    total = error = 0.0
    for at in range(len(sources.x)):
        sources.influence[at] = got = nodes[sources.nodes[at]].got
        total, error = total + got, error + abs(1 + damping * got - sources.x[at])
    return total, error, rows


@kernel
def _precondition(
    nodes: np.ndarray,
    sources: _Sources,
    damping: float,
    diagonal: np.ndarray,
    keep: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Divide out what comes straight back to each user, which is most of what makes the iteration slow."""
    for at in range(len(keep)):
        node, rejection = nodes[sources.nodes[at]], sources.rejection[at]
        diagonal[at] = node.folded
        keep[at] = 1 / (1 - damping * min(node.own * rejection, 1.0))
        scale[at] = keep[at] * rejection


@numeric_kernel
def _residual(sources: _Sources, damping: float, factor: float, out: np.ndarray) -> None:
    for at in range(len(out)):
        out[at] = factor * (1 + damping * sources.influence[at] - sources.x[at])


@kernel
def _correct(x: np.ndarray, correction: np.ndarray, keep: np.ndarray, factor: float, most: float) -> None:
    """The solution lies between 1 and `most` times the number of sources, whatever a breakdown left."""
    for at in range(len(x)):
        value = x[at] + factor * keep[at] * correction[at]
        x[at] = min(value, most * len(x)) if value > 1 else 1.0


@kernel
def _score(
    slots: np.ndarray,
    sources: _Sources,
    passive: np.ndarray,
    last: np.ndarray,
    users: np.ndarray,
    influence: np.ndarray,
    passivity: np.ndarray,
) -> int:
    total = 0.0
    for value in sources.influence:
        total += value
    factor = 1 / total if total else 0.0
    count = source = 0
    for node in range(len(passive)):
        is_source = source < len(sources.nodes) and sources.nodes[source] == node
        last[node] = sources.x[source] if is_source else 0.0
        users[count], passivity[count] = slots[node], factor * max(passive[node], 0.0)
        influence[count] = factor * sources.influence[source] if is_source else 0.0
        count, source = count + (is_source | (passive[node] != _NO_ARC)), source + is_source
    return count
