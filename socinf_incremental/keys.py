"""The names of rankings and topics."""

import unicodedata

from .errors import SettingsError

ALGORITHMS = ("ip", "ur", "casino")
MAIN_RANKINGS = ("ip.influence", "ip.passivity", "ur.influence", "casino.influence", "casino.conformity")
BASELINES = (
    "baseline.pagerank",
    "baseline.hindex",
    "baseline.retweets",
    "baseline.followers",
    "baseline.user_rate",
    "baseline.audience_rate",
)


def normal_topic(topic: str) -> str:
    """The form in which topics are compared."""
    if topic.isascii():
        return topic.lower().strip().lstrip("#")
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", topic).casefold()).strip().lstrip("#")


def join_key(ranking: str, topic: str | None) -> str:
    return ranking if topic is None else f"{ranking}/{topic}"


def split_key(key: str) -> tuple[str, str | None]:
    """A key's ranking and normalised topic."""
    ranking, slash, topic = key.partition("/")
    ranking = ranking.strip().lower()
    if ranking not in MAIN_RANKINGS + BASELINES:
        raise SettingsError(
            f"there is no ranking {key!r}. Choose from {', '.join(MAIN_RANKINGS + BASELINES)}."
        )
    if slash and not (ranking.startswith("casino.") and normal_topic(topic)):
        raise SettingsError(
            f"there is no ranking {key!r}. Only CASINO has topics, as in casino.influence/higgs."
        )
    return ranking, normal_topic(topic) if slash else None


def normal_key(key: str) -> str:
    return join_key(*split_key(key))
