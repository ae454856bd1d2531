"""Which rankings an analysis sets side by side."""

from collections.abc import Sequence

from ...keys import normal_key
from ...settings import Settings

_USUAL = (
    *("ip.influence", "ur.influence", "casino.influence"),
    *("baseline.pagerank", "baseline.hindex", "baseline.retweets", "baseline.followers"),
)


def chosen_rankings(settings: Settings, named: Sequence[str] = ()) -> list[str]:
    """Those named, or else each algorithm's influence and the IP paper's baselines."""
    usual = [key for key in _USUAL if key.split(".")[0] in (*settings.algorithms, "baseline")]
    return list(dict.fromkeys(map(normal_key, [named] if isinstance(named, str) else named))) or usual
