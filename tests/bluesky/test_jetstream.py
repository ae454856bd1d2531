import re
import threading
from contextlib import closing

import pytest

from socinf_incremental.errors import InputError, SettingsError
from socinf_stream.bluesky import Frames, cursor_name, follow, subscription
from socinf_stream.bluesky.address import COLLECTIONS
from tests.support.bluesky import V1, V2, post, wait_until

both_versions = pytest.mark.parametrize("path", [V1, V2], ids=["v1", "v2"])


def posts(count):
    return [post("ada", key) for key in range(count)]


def read_all(server, path, cursor=None):
    """Everything up to the newest frame, as one."""
    stop = threading.Event()
    timer = threading.Timer(20, stop.set)
    timer.start()
    frames, gap = [], False
    with closing(follow(server.url(path), cursor, stop)) as stream:
        for arrived in stream:
            frames, cursor, gap = frames + arrived.frames, arrived.cursor, gap or arrived.gap
            if frames[-1] == server.frames(path)[-1]:
                break
    timer.cancel()
    return Frames(frames, cursor, gap)


@both_versions
@pytest.mark.parametrize("after_us", [1000, 1_000_000])
def test_each_frame_comes_once_across_lost_connections(server, path, after_us):
    server.publish(*posts(60), after_us=after_us)
    server.hang_up_after = 13
    got = read_all(server, path)
    assert got.frames == server.frames(path)
    assert not got.gap
    assert len(server.subscriptions) >= 5


@both_versions
def test_a_stored_cursor_resumes_with_no_gap_and_no_repeat(server, path):
    server.publish(*posts(20))
    cursor = read_all(server, path).cursor
    server.publish(*posts(5))
    got = read_all(server, path, cursor)
    assert got.frames == server.frames(path)[20:]
    assert not got.gap


def test_v1_frames_dated_at_or_before_the_cursor_are_not_lost(server):
    server.publish(*posts(3), after_us=50_000)
    cursor = read_all(server, V1).cursor
    server.publish(post("bo", 1), after_us=0)
    server.publish(post("bo", 2), after_us=-30_000)
    server.publish(post("bo", 3), after_us=90_000)
    assert read_all(server, V1, cursor).frames == server.frames()[3:]


def test_nothing_is_dropped_when_the_cursors_own_frame_never_comes(server, monkeypatch):
    monkeypatch.setattr(subscription, "OVERLAP_SECONDS", 0.05)
    server.publish(*posts(6))
    assert read_all(server, V1, server.events[2][0] + 1).frames == server.frames()


def test_a_server_that_restarted_its_numbering_is_still_followed(server, monkeypatch):
    monkeypatch.setattr(subscription, "OVERLAP_SECONDS", 0.05)
    server.publish(post("ada", 0))
    stream = follow(server.url(V2), 5000)
    threading.Thread(
        target=lambda: (wait_until(lambda: server.listeners), server.publish(post("bo", 1)))
    ).start()
    with closing(stream):
        assert next(stream)[:2] == (server.frames(V2)[1:], 2)


@both_versions
def test_a_cursor_older_than_the_server_keeps_is_reported_as_a_gap(server, path):
    server.publish(*posts(3))
    cursor = read_all(server, path).cursor
    server.publish(*posts(10), after_us=60_000_000)
    server.oldest_seq = 9
    got = read_all(server, path, cursor)
    assert got.frames == server.frames(path)[8:]
    assert got.gap


def test_retries_back_off(server, caplog):
    server.publish(*posts(1))
    server.refusals = [503, 429, 502, 503]
    assert read_all(server, V1).frames == server.frames()
    assert re.findall(r"within (\S+) s", caplog.text) == ["0.01", "0.02", "0.04", "0.08"]


def test_unreadable_frames_are_left_to_the_decoder(server):
    server.publish(post("ada", 1), b"{cut", b'{"text": "\xff"}', b"[" * 100_000, post("ada", 2))
    assert read_all(server, V1).frames == server.frames()


def test_only_what_is_scored_is_asked_for_unless_the_address_says_otherwise(server):
    server.publish(*posts(1))
    read_all(server, V1)
    read_all(server, V2)
    with closing(follow(server.url("?wantedCollections=app.bsky.feed.post&compress=true"))) as stream:
        next(stream)
    v1, v2, own = server.subscriptions
    assert v1.getall("wantedCollections") == v2.getall("collections") == COLLECTIONS
    assert own.getall("wantedCollections") == ["app.bsky.feed.post"]
    assert "compress" not in own


def test_a_server_that_ignores_pings_is_reconnected_to(server, monkeypatch):
    monkeypatch.setattr(subscription, "PATIENCE_SECONDS", 0.2)
    stop = threading.Event()
    threading.Thread(target=lambda: (wait_until(lambda: server.listeners > 1), stop.set())).start()
    server.publish(*posts(2))
    assert [frame for each in follow(server.url(), stop=stop) for frame in each.frames] == server.frames()


def test_stop_ends_a_silent_stream(server):
    stop = threading.Event()
    threading.Timer(0.1, stop.set).start()
    assert list(follow(server.url(), stop=stop)) == []


def test_a_wrong_path_is_an_error_that_names_the_right_ones(server):
    with pytest.raises(InputError, match=r"HTTP 404.*/subscribe"):
        next(follow(server.url("/firehose")))


@pytest.mark.parametrize("url", ["ws://", "ws://127.0.0.1:port", "ws://[::1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(SettingsError, match="no Jetstream address"):
        cursor_name(url)


def test_a_cursor_is_named_by_server_and_endpoint_alone():
    assert cursor_name("wss://me:secret@feed.example?cursor=5") == "jetstream:feed.example/subscribe"
