"""The rankings computed cold, in the plainest way: sets, dicts and dense linear algebra. It reads no text."""

import unicodedata
from collections import Counter, defaultdict
from datetime import UTC, datetime

import numpy as np

POSTS = ("tweet", "retweet", "comment")
UNTIMED = -np.inf


def milliseconds(time):
    if time == "always":
        return UNTIMED
    if isinstance(time, str):
        time = datetime.fromisoformat(time)
    if isinstance(time, datetime):
        return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000)
    return round(time * 1000) if time < 1e11 else time if time < 1e14 else time // 1000


def _distinct(records):
    seen = {}
    for record in records:
        event = {name: value for name, value in record.items() if value is not None}
        event |= {
            name: str(event[name]) for name in ("id", "user", "target_user", "target_id") if name in event
        }
        event["time"] = milliseconds(event["time"])
        event.setdefault("id", repr(sorted(event.items())))
        seen.setdefault((event["type"], event["id"]), event)
    return list(seen.values())


def cold_window(records, settings, at=None):
    """The posts in the window, resolved against their parents, and the standing follows."""
    events = _distinct(records)
    if at is None:
        now = max((e["time"] for e in events if e["type"] in POSTS), default=UNTIMED)
    else:
        now = milliseconds(at)
        events = [e for e in events if e["time"] <= now]
    deleted = {e["target_id"] for e in events if e["type"] == "delete"}
    forgets = [(e["user"], e["time"]) for e in events if e["type"] == "forget"]
    erased_until = dict(sorted(forgets)) | dict.fromkeys(settings.exclude, np.inf)

    def erased(event, role):
        return event.get(role) in erased_until and event["time"] <= erased_until[event[role]]

    posts = [
        e
        for e in events
        if e["type"] in POSTS
        and (e["time"] == UNTIMED or now - settings.window_ms < e["time"] <= now)
        and e["id"] not in deleted
        and not erased(e, "user")
    ]
    by_id = {p["id"]: p for p in sorted(posts, key=lambda p: -POSTS.index(p["type"]))}
    resolved = []
    for post in posts:
        parent = by_id.get(post.get("target_id"), {}) if post["type"] != "tweet" else {}
        target = None if erased(post, "target_user") else post.get("target_user")
        target = target or parent.get("user")
        topics = post.get("topics", []) + parent.get("topics", [])
        resolved.append(
            post
            | {
                "target": None if post["type"] == "tweet" or target == post["user"] else target,
                "topics": {unicodedata.normalize("NFKC", topic).casefold().lstrip("#") for topic in topics},
                "urls": {
                    *post.get("urls", []),
                    *(parent.get("urls", []) if post["type"] == "retweet" else []),
                },
                "target_sentiment": post.get("target_sentiment", parent.get("sentiment", 0)),
            }
        )
    newest = {}
    for e in events:
        if e["type"] in ("follow", "unfollow") and not erased(e, "user") and not erased(e, "target_user"):
            pair, stamp = (
                (e["user"], e["target_user"]),
                (e["time"], e["type"] == "unfollow" or e["id"] in deleted),
            )
            newest[pair] = max(newest.get(pair, stamp), stamp)
    return resolved, {(v, u) for (v, u), (_, ended) in newest.items() if not ended and u != v}


def _dense(entries, users=None):
    users = sorted({user for pair in entries for user in pair} if users is None else users)
    place, matrix = {user: n for n, user in enumerate(users)}, np.zeros((len(users), len(users)))
    for (row, column), value in entries.items():
        matrix[place[row], place[column]] = value
    return users, matrix


def _scaled(vector, order):
    length = np.linalg.norm(vector, order) if len(vector) else 0
    return vector / length if length else vector


def _shares(matrix, axis):
    sums = matrix.sum(axis, keepdims=True)
    return np.divide(matrix, sums, out=np.zeros_like(matrix), where=sums > 0)


def ip_arcs(posts, settings):
    """w for each arc (i, j)."""
    items, passed = defaultdict(set), defaultdict(set)
    for post in posts:
        is_retweet, by_urls = post["type"] == "retweet", settings.ip.items == "urls"
        own = post["urls"] if by_urls else {post.get("target_id", post["id"]) if is_retweet else post["id"]}
        if by_urls or post["type"] != "comment":
            items[post["user"]] |= own
        if is_retweet and post["target"] and own:
            passed[post["target"], post["user"]] |= own
            if by_urls or "target_id" in post:
                items[post["target"]] |= own
    q = Counter({user: len(own) for user, own in items.items()})
    for (i, _), shared in passed.items():
        q[i] = max(q[i], len(shared))
    return {
        (i, j): len(shared) / q[i]
        for (i, j), shared in passed.items()
        if min(q[i], q[j]) >= settings.ip.min_items
    }


def ip(arcs, settings):
    users, w = _dense(arcs)
    u, v = _shares(w, 0), _shares((1 - w) * (w > 0), 1)
    if settings.ip.rounds:
        x = np.ones(len(users))
        for _ in range(settings.ip.rounds - 1):
            x = _scaled(u @ v.T @ x, 1)
    else:
        x = np.linalg.solve(np.eye(len(users)) - (1 - settings.restart) * u @ v.T, 1.0 * w.any(1))
    return users, {"ip.influence": _scaled(u @ v.T @ x, 1), "ip.passivity": _scaled(v.T @ x, 1)}


def ur(posts, follows, settings):
    s, count, mentions = settings.ur, Counter((p["user"], p["type"]) for p in posts), Counter()
    answers = {(p["user"], p["target"]) for p in posts if p["target"]}
    for post in posts:
        mentions[post["user"]] += len(set(map(str, post.get("mentions", []))) - {post["user"]})
    answered = {target for _, target in answers}
    edges = follows if s.follows == "declared" else follows | answers
    everyone = {p["user"] for p in posts} | answered | {user for edge in edges for user in edge}
    q = {u: max(count[u, "tweet"], u in answered) for u in everyone}
    w = {
        u: (s.a * q[u] + s.b * (s.c * mentions[u] + s.d * count[u, "comment"] + s.e * count[u, "retweet"]))
        / 100
        for u in everyone
        if q[u] >= s.min_tweets
    }
    users, matrix = _dense({(v, u): w[u] for v, u in edges if u in w and v in w}, w)
    x = np.linalg.solve(np.eye(len(users)) - s.p * _shares(matrix, 1).T, np.full(len(users), 1 - s.p))
    return users, {"ur.influence": x}


def _sign(post, settings):
    if "sign" in post:
        return post["sign"]
    if post["type"] == "retweet" and "text" not in post and "sentiment" not in post:
        return 1
    if settings.casino.signs == "stance":
        return -1 if post.get("sentiment", 0) < 0 else 1
    return 1 if abs(post.get("sentiment", 0) - post["target_sentiment"]) < settings.casino.epsilon else -1


def signed_edges(posts, settings, topic=None):
    sums = Counter()
    for post in posts:
        if post["target"] and (topic is None or topic in post["topics"]):
            sums[post["user"], post["target"]] += _sign(post, settings)
    return {pair: np.sign(total) for pair, total in sums.items() if total}


def casino(edges, settings, suffix=""):
    users, a = _dense(edges)
    if settings.casino.rounds:
        x = conformity = np.ones(len(users))
        for _ in range(settings.casino.rounds):
            x, conformity = _scaled(a.T @ conformity, 2), _scaled(a @ x, 2)
    else:
        square = np.linalg.norm(a, 2) ** 2 if edges else 1
        x = np.linalg.solve(np.eye(len(users)) - (1 - settings.restart) * a.T @ a / square, a.sum(0))
    return users, {
        f"casino.influence{suffix}": _scaled(x, 2),
        f"casino.conformity{suffix}": _scaled(a @ x, 2),
    }


def cold_rankings(records, settings, at=None):
    """Each published key's scores, by user."""
    posts, follows = cold_window(records, settings, at)
    graphs = {
        topic: signed_edges(posts, settings, topic) for topic in set().union(*(p["topics"] for p in posts))
    }
    busiest = sorted((t for t in graphs if len(graphs[t]) >= 10), key=lambda t: (-len(graphs[t]), t))
    named = [key.partition("/")[2] for key in settings.rankings if "/" in key]
    solved = [
        ip(ip_arcs(posts, settings), settings),
        ur(posts, follows, settings),
        casino(signed_edges(posts, settings), settings),
    ]
    solved += [
        casino(graphs.get(t, {}), settings, f"/{t}") for t in busiest[: settings.casino.topics] + named
    ]
    return {
        key: dict(zip(users, vector.tolist(), strict=True))
        for users, vectors in solved
        for key, vector in vectors.items()
        if key.split(".")[0] in settings.algorithms
    }


def assert_close(key, got, expected, tolerance=1e-5):
    assert got.keys() == expected.keys(), f"{key}: other users"
    order = 2 if key.startswith("casino") else 1
    error = np.linalg.norm([0.0, *(got[user] - expected[user] for user in expected)], order)
    assert error <= tolerance * np.linalg.norm([0.0, *expected.values()], order), f"{key}: off by {error}"


def assert_matches(rankings, records, settings, at=None):
    expected = cold_rankings(records, settings, at)
    assert rankings.keys() == expected.keys()
    for key, ranking in rankings.items():
        assert ranking.solver.converged
        assert_close(key, ranking.scores(), expected[key], settings.tolerance)
