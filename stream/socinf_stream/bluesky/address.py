"""Jetstream addresses."""

from urllib.parse import parse_qs, urlencode, urlsplit

from socinf_incremental.errors import SettingsError

COLLECTIONS = ["app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.graph.follow"]
MAX_FRAME_BYTES = 16 << 20


def is_jetstream(source: str) -> bool:
    return source.lower().startswith(("ws://", "wss://"))


def cursor_name(url: str) -> str:
    """The name to store a cursor under: a position means nothing on another server or endpoint."""
    return "jetstream:" + subscription_url(url, None).partition("?")[0].rpartition("@")[2].split("://")[-1]


def subscription_url(url: str, cursor: int | None) -> str:
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0:
            raise ValueError("it names no server")
    except ValueError as error:
        raise SettingsError(f"{url!r} is no Jetstream address: {error}. Give wss://HOST/subscribe.") from None
    query = parse_qs(parts.query)
    for needs_more_of_the_client in ("compress", "zstdDictionary", "requireHello"):
        query.pop(needs_more_of_the_client, None)
    query.setdefault("collections" if "/xrpc/" in parts.path else "wantedCollections", COLLECTIONS)
    query["maxMessageSizeBytes"] = [str(MAX_FRAME_BYTES)]
    if cursor is not None:
        query["cursor"] = [str(cursor)]
    return parts._replace(path=parts.path.rstrip("/") or "/subscribe", query=urlencode(query, True)).geturl()
