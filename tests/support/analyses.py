"""Feeds and plain references for the analyses."""

import random
from collections import defaultdict

from .feeds import HOURS, START
from .reference import cold_window


def link_feed(seed, users=40, posts=1500, urls=150):
    """Tweets of links by users of very different activity, and follows. No retweets."""
    rng = random.Random(seed)
    events = [
        {
            "type": "tweet",
            "id": n,
            "user": f"u{int(users * rng.random() ** 3)}",
            "time": START + rng.randrange(30) * HOURS,
            "urls": [f"https://example.org/{int(urls * rng.random() ** 2)}"],
        }
        for n in range(posts)
    ]
    pairs = [rng.sample(range(users), 2) for _ in range(6 * users)]
    return events + [
        {"type": "follow", "user": f"u{j}", "target_user": f"u{i}", "time": START} for j, i in pairs
    ]


def comention_arcs(events, settings):
    """The weight of each arc (i, j)."""
    posts, follows = cold_window(events, settings)
    times, arcs = defaultdict(dict), {}
    for post in posts:
        for url in post["urls"]:
            times[post["user"]].setdefault(url, []).append(post["time"])
    for j, i in follows:
        later = sum(max(times[j][url]) > min(times[i][url]) for url in times[i].keys() & times[j].keys())
        if later and min(len(times[i]), len(times[j])) >= settings.ip.min_items:
            arcs[i, j] = later / (later + len(times[i].keys() - times[j].keys()))
    return arcs
