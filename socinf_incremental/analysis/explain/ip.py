"""IP's terms: influence is Σ_j u_ij·P_j over i's retweeters, and passivity Σ_i v_ij·x_i over j's sources."""

from typing import NamedTuple

import numpy as np

from ...columns.compiled import kernel
from ...graphs.graph import Matrix
from ...rankings import Ranking
from ...scorer import Scorer
from ..lookup.places import scores_of
from ..quotas import fill_quotas
from .links import BY_VALUE, Links, Terms, incoming, node_of, once_per_tick, outgoing, row_sums


class _Shared(NamedTuple):
    """By node."""

    per_item: np.ndarray  # 1 / Q, or 0 for a user with too few items
    rejected: np.ndarray  # Σ_j (1 - w_ij)
    x: np.ndarray


class IPUser:
    def __init__(self, scorer: Scorer, slot: int, likely: np.ndarray | None) -> None:
        self._scorer, self._slot, self._retweets = scorer, slot, scorer.engine.retweets
        # The co-mention graph is filtered already, and its values are weights, not counts.
        self._min_items = 0 if self._retweets is None else scorer.settings.ip.min_items
        if self._retweets is None:
            from ..comention import solved_graph

            self._graph = once_per_tick(
                scorer,
                scorer.ranking("ip.influence"),
                lambda: solved_graph(scorer.engine.window, scorer.settings, scorer.engine.workspaces[0])[0],
            )
        else:
            self._graph = self._retweets.graph
        self._node = node_of(self._graph, slot)
        self._out = outgoing(self._graph, self._node)
        self._in = incoming(self._graph, self._node, likely)

    def counts(self) -> dict[str, int]:
        counts = {"retweeters": len(self._in.nodes), "retweeted": len(self._out.nodes)}
        if self._retweets is not None:
            items = self._retweets.items
            counts["items"] = int(
                self._in.values.max(initial=items[self._slot] if 0 <= self._slot < len(items) else 0)
            )
        return counts

    def why_unranked(self) -> str:
        settings, counts = self._scorer.settings.ip, self.counts()
        if self._retweets is None:
            return (
                "No follower posted one of their URLs after them, nor they one after someone they follow, "
                f"where both have {settings.min_items} URLs (ip.min_items)."
            )
        items = "items" if settings.items == "posts" else "URLs"
        needed = f"{settings.min_items} {items} (ip.min_items)"
        if counts["items"] < settings.min_items:
            return f"IP needs {needed}, and they have {counts['items']} in the window."
        if counts["retweeters"] + counts["retweeted"]:
            return f"Everyone they are linked to by a retweet has fewer than {needed}."
        return f"Nobody retweeted their {items} in the window, and they retweeted nobody else's."

    def terms(self, ranking: Ranking, score: float) -> Terms:
        shared = once_per_tick(self._graph, ranking, self._share)
        links = self._in if ranking.ranking == "ip.influence" else self._out
        links = links.where(shared.per_item[links.nodes] > 0)
        slots = self._graph.users[links.nodes]
        counts = np.ones_like(links.values) if self._retweets is None else links.values
        if ranking.ranking == "ip.influence":
            accepted = row_sums(self._graph, links.nodes, shared.per_item, BY_VALUE)
            passivity = scores_of(self._scorer.ranking("ip.passivity"), slots)
            return Terms(slots, links.values * shared.per_item[self._node] / accepted * passivity, counts)
        return Terms(slots, _rejections(links, shared, score), counts)

    def _share(self) -> _Shared:
        graph = self._graph
        per_item, rejected = np.empty(graph.nodes), np.zeros(graph.nodes)
        fill_quotas(graph.matrix, graph.vector("items"), per_item)
        _weigh(graph.matrix, self._min_items, per_item, rejected)
        return _Shared(per_item, rejected, graph.vector("x"))


def _rejections(links: Links, shared: _Shared, score: float) -> np.ndarray:
    quotas, rejected = np.rint(1 / shared.per_item[links.nodes]), shared.rejected[links.nodes]
    terms = (1 - links.values / quotas) * shared.x[links.nodes] / np.where(rejected > 0, rejected, np.inf)
    # None is negative, so the one factor that scales all passivity to sum 1 can be read off any user.
    return terms * (score / terms.sum()) if terms.any() else terms


@kernel
def _weigh(matrix: Matrix, min_items: int, quotas: np.ndarray, rejected: np.ndarray) -> None:
    """Turns each Q into 1 / Q."""
    for node in range(len(quotas)):
        row = matrix.rows[node]
        for at in range(
            np.uint64(row.start), np.uint64(row.start + row.length * (quotas[node] >= min_items))
        ):
            entry = matrix.entries[at]
            rejected[entry.node] += 1 - entry.value / quotas[entry.node]
    for node in range(len(quotas)):
        quotas[node] = (quotas[node] >= min_items) / quotas[node]
