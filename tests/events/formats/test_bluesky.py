from functools import partial

import pytest

from socinf_incremental.times import to_ms
from tests.support.records import NOON, NOON_ISO, at_uri, jetstream

ADAS = {"uri": at_uri("ada", "p1"), "cid": "bafy"}
LINK = "https://news.example/tram"


@pytest.fixture(params=[1, 2])
def commit(request):
    return partial(jetstream, "bram", "k", version=request.param)


def test_a_post_has_the_envelopes_time_and_its_facets(read, commit):
    features = [{"tag": "tram"}, {"uri": LINK}, {"did": "did:plc:cleo"}]
    post = {
        "text": "news.example/tr...",
        "langs": ["nl"],
        "tags": ["extra"],
        "facets": [{"features": features}],
    }
    found = read([commit(post)])
    assert found.fields("type", "user", "id", "lang") == ("tweet", "did:plc:bram", at_uri("bram", "k"), "nl")
    assert found.fields("topics", "urls", "mentions") == (["extra", "tram"], [LINK], ["did:plc:cleo"])
    assert to_ms(*found.fields("time")) == NOON * 1000


def test_answers_find_their_target_in_the_uri(read, commit):
    other = {"uri": at_uri("cleo", "p0")}
    found = read(
        [
            commit({"subject": ADAS}, "feed.repost"),
            commit({"text": "look", "embed": {"record": ADAS}}),
            commit(
                {"text": "look", "embed": {"record": {"record": ADAS}, "media": {"external": {"uri": LINK}}}}
            ),
            commit({"text": "no", "reply": {"parent": ADAS, "root": other}, "embed": {"record": other}}),
        ]
    )
    assert found.column("type") == ["retweet", "retweet", "retweet", "comment"]
    assert (found.column("target_user"), found.column("target_id")) == (
        ["did:plc:ada"] * 4,
        [ADAS["uri"]] * 4,
    )
    assert found.column("urls") == [None, [], [LINK], []]


def test_an_embedded_list_is_not_a_quote(read, commit):
    post = {"text": "my list", "embed": {"record": {"uri": at_uri("ada", "l", "graph.list")}}}
    assert read([commit(post)]).fields("type", "target_user") == ("tweet", None)


def test_deleting_a_follow_names_the_follows_id(read, commit):
    follow, delete = read(
        [commit({"subject": "did:plc:ada"}, "graph.follow"), commit(None, "graph.follow")]
    ).events
    assert (follow["type"], follow["target_user"]) == ("follow", "did:plc:ada")
    assert (delete["type"], delete["target_id"]) == ("delete", follow["id"])


def test_only_a_deleted_account_is_forgotten(read):
    v1 = {"did": "did:plc:ada", "time_us": NOON * 10**6, "kind": "account"}
    v2 = {"did": "did:plc:bram", "time": NOON_ISO, "seq": 1}
    found = read(
        [
            v1 | {"account": {"active": False, "status": status}}
            for status in ("deleted", "deactivated", "takendown")
        ]
        + [{"$type": "message", "payload": v2 | {"account": {"active": False, "status": "deleted"}}}]
    )
    assert (found.column("type"), found.column("user")) == (["forget"] * 2, ["did:plc:ada", "did:plc:bram"])
    assert found.ignored == 2


def test_the_rest_of_the_network_is_ignored(read, commit):
    info = {
        "$type": "message",
        "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "x"},
    }
    identity = {"did": "did:plc:ada", "time_us": 1, "kind": "identity", "identity": {"handle": "ada.example"}}
    found = read(
        [
            commit({"subject": ADAS}, "feed.like"),
            commit(None, "feed.like"),
            commit({"text": []}, "new.kind"),
            info,
            identity,
        ]
    )
    assert (found.events, found.rejected, found.ignored) == ([], {}, 5)
