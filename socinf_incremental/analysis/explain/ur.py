"""U-R's terms: UR(u) = (1 - p) + Σ_v p·UR(v)·W_u / Σ_k W_k, over u's followers v."""

import numpy as np

from ...graphs.activity import COUNTS, ActivityGraph
from ...rankings import Ranking
from ...settings import URSettings
from .links import POSITIVE_PART, Terms, incoming, node_of, outgoing, row_sums


class URUser:
    def __init__(self, activity: ActivityGraph, settings: URSettings, slot: int) -> None:
        self._graph, self._settings = activity.graph, settings
        self._node = node_of(self._graph, slot)
        self._own = activity.counts[slot] if 0 <= slot < len(activity.counts) else np.zeros(1, COUNTS)[0]
        self._in = incoming(self._graph, self._node)
        self.followers = self._graph.users[self._in.nodes]

    def counts(self) -> dict[str, int]:
        return {name: int(self._own[name]) for name in ("tweets", "retweets", "comments", "mentions")} | {
            "answers": int(self._own["answered"]),
            "followers": len(self.followers),
            "following": len(outgoing(self._graph, self._node).nodes),
        }

    def why_unranked(self) -> str:
        if needed := self._settings.min_tweets:
            return f"U-R needs {needed} tweets (ur.min_tweets), and they have {self._own['tweets']}."
        return "They have no post, answer or follow in the window."

    def terms(self, ranking: Ranking, score: float) -> Terms:
        graph, p, weights = self._graph, self._settings.p, self._graph.vector("weight")
        links = self._in.where(weights[self._in.nodes] >= 0)
        followed = row_sums(graph, links.nodes, weights, POSITIVE_PART)
        shares = weights[self._node] / np.where(followed > 0, followed, np.inf)
        return Terms(
            graph.users[links.nodes], p * shares * graph.vector("x")[links.nodes], links.values, 1 - p
        )
