"""Made-up Twitter v1.1 and Jetstream records, with the bulk and the mix of kinds that the real feeds have."""

import random
from collections.abc import Iterator
from itertools import count
from time import gmtime, strftime
from typing import Any

Json = dict[str, Any]

_START = 1_709_294_400
_WORDS = (
    "the a this that is was not no yes we you they really think good bad great wrong true never agree tram "
    "council harbour fares today again people always love hate why because so very but and of to in it café"
)
_PROFILE = {
    **{f"{what}_count": 1234 for what in ("followers", "friends", "listed", "favourites", "statuses")},
    **dict.fromkeys(("protected", "verified", "geo_enabled", "contributors_enabled", "is_translator"), False),
    **dict.fromkeys(("url", "utc_offset", "time_zone", "following", "follow_request_sent", "notifications")),
    **{
        f"profile_{what}_color": "C0DEED"
        for what in ("background", "link", "sidebar_border", "sidebar_fill", "text")
    },
    **{
        f"profile_{what}": "https://images.example/profile_images/378800000767416616/5d6b69871a20_normal.png"
        for what in (
            "background_image_url",
            "background_image_url_https",
            "image_url",
            "image_url_https",
            "banner_url",
        )
    },
    **dict.fromkeys(("profile_background_tile", "default_profile", "default_profile_image"), True),
    "created_at": "Fri Mar 13 12:55:21 +0000 2009",
    "description": "Made-up resident of a made-up town. Opinions on trams, bread and the weather are my own.",
}
_UNUSED = {
    **dict.fromkeys(("geo", "coordinates", "place", "contributors", "in_reply_to_screen_name")),
    **dict.fromkeys(
        f"in_reply_to_{what}" for what in ("status_id", "status_id_str", "user_id", "user_id_str")
    ),
    **dict.fromkeys(("truncated", "is_quote_status", "favorited", "retweeted", "possibly_sensitive"), False),
    "source": '<a href="https://client.example/download/phone" rel="nofollow">Client for phones</a>',
    "retweet_count": 0,
    "favorite_count": 0,
    "filter_level": "low",
    "lang": "en",
}


class _Town:
    def __init__(self) -> None:
        self.random = random.Random(1)
        self._words = _WORDS.split()

    def person(self) -> int:
        return 1000 + int(200_000 * self.random.random() ** 3)

    def words(self) -> tuple[str, list[str], list[str]]:
        """A text, its hashtags and its links."""
        rng = self.random
        tags = [f"topic{int(5000 * rng.random() ** 4)}"] if rng.random() < 0.25 else []
        links = (
            [f"https://news.example/{rng.randrange(10**6)}?utm_source=feed"] if rng.random() < 0.25 else []
        )
        words = rng.choices(self._words, k=rng.randint(5, 30))
        return " ".join([*words, *(f"#{tag}" for tag in tags), *links]), tags, links


def tweets() -> Iterator[Json]:
    """42% retweets and 15% replies."""
    town = _Town()
    recent: list[Json] = []
    for number in count():
        kind, user, (text, tags, links) = town.random.random(), town.person(), town.words()
        post = 1_763_000_000_000_000_000 + number
        tweet = {
            "created_at": strftime("%a %b %d %H:%M:%S +0000 %Y", gmtime(_START + number // 50)),
            **{"id": post, "id_str": str(post), "text": text},
            "user": {"id": user, "id_str": str(user), "screen_name": f"resident{user}", **_PROFILE},
            "entities": {
                "hashtags": [{"text": tag, "indices": [0, 9]} for tag in tags],
                "urls": [{"url": "https://t.co/abcdefghij", "expanded_url": link} for link in links],
                "user_mentions": [],
            },
            **_UNUSED,
        }
        if kind > 0.57 or not recent:
            recent = [*recent[-999:], tweet]
            yield tweet
            continue
        parent = town.random.choice(recent)
        author = {key: parent["user"][key] for key in ("id", "id_str", "screen_name")}
        mentions = {"user_mentions": [author | {"indices": [0, 9]}]}
        if kind < 0.42:
            tweet |= {"text": f"RT @{author['screen_name']}: {parent['text']}", "retweeted_status": parent}
            tweet["entities"] = parent["entities"] | mentions
        else:
            tweet |= {"text": f"@{author['screen_name']} {text}", "entities": tweet["entities"] | mentions}
            tweet |= {
                "in_reply_to_status_id_str": parent["id_str"],
                "in_reply_to_user_id_str": author["id_str"],
            }
        yield tweet


def jetstream(likes: float = 0.0) -> Iterator[Json]:
    """Besides the likes, half are reposts and a quarter replies."""
    town = _Town()
    cid = "bafyrei" + "a" * 52
    recent: list[Json] = []
    for number in count():
        kind, did, key = town.random.random(), f"did:plc:{town.person():024}", f"3k{number:011}"
        record: Json
        if recent and (is_like := town.random.random() < likes) | (kind < 0.5):
            collection = "app.bsky.feed.like" if is_like else "app.bsky.feed.repost"
            record = {"subject": town.random.choice(recent)}
        else:
            collection, (text, tags, links) = "app.bsky.feed.post", town.words()
            features = [{"$type": "app.bsky.richtext.facet#tag", "tag": tag} for tag in tags]
            features += [{"$type": "app.bsky.richtext.facet#link", "uri": link} for link in links]
            record = {"text": text, "langs": ["en"]}
            if features:
                record["facets"] = [
                    {"features": [f], "index": {"byteStart": 0, "byteEnd": 9}} for f in features
                ]
            if recent and kind < 0.75:
                record["reply"] = dict.fromkeys(("parent", "root"), town.random.choice(recent))
            recent = [*recent[-999:], {"cid": cid, "uri": f"at://{did}/{collection}/{key}"}]
        record = {"$type": collection, "createdAt": "2024-03-01T12:00:00.000Z", **record}
        commit = {"rev": key, "operation": "create", "collection": collection, "rkey": key, "record": record}
        yield {
            "did": did,
            "time_us": _START * 10**6 + number * 10**4,
            "kind": "commit",
            "commit": commit | {"cid": cid},
        }
