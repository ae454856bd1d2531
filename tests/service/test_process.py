"""What only a real process shows: signals, a kill, and a disk with no room."""

import resource
import signal

import pytest

from socinf_incremental import Settings
from socinf_incremental.times import format_time
from tests.support.bluesky import LocalBluesky, post, repost, wait_until
from tests.support.serving import (
    as_lines,
    assert_last_tick_is_cold_result,
    chatter,
    printed_messages,
    serving,
)


@pytest.fixture
def output(tmp_path):
    with open(tmp_path / "output", "ab") as file:
        yield file


def messages_in(output):
    with open(output.name, "rb") as file:
        return printed_messages(file.read())


def test_a_kill_loses_nothing_and_sigterm_finishes_with_the_pipe_still_open(tmp_path, output):
    events, file = chatter(600), tmp_path / "events.jsonl"
    file.write_bytes(as_lines(events[:300]))
    arguments = [file, "-", "--state", tmp_path / "state", "--every=20ms", "--port=0"]
    for more, ending, status in ((events[300:450], signal.SIGKILL, -9), (events[450:], signal.SIGTERM, 0)):
        with serving(*arguments, stdout=output) as run:
            run.process.stdin.write(as_lines(more))
            run.process.stdin.flush()
            run.await_log("tick", lambda tick: tick["window_events"] and tick["as_of"] >= as_of(more))  # noqa: B023
            run.process.send_signal(ending)
            assert run.finish() == status, run.logs

    assert "600 records: 600 accepted" in run.logs[-1]
    sequences = [each["sequence"] for each in messages_in(output)]
    assert sequences == sorted(sequences)
    assert_last_tick_is_cold_result(messages_in(output), events, Settings())


def as_of(events):
    return format_time(
        1000 * max(each["time"] for each in events if each["type"] in ("tweet", "retweet", "comment"))
    )


def test_no_room_to_write_is_one_message_and_the_next_run_finishes(tmp_path, output, serve):
    events, file, state = chatter(12_000, users=300), tmp_path / "events.jsonl", tmp_path / "state"
    file.write_bytes(as_lines(events[:500]))
    serve(file, "--state", state)
    file.write_bytes(as_lines(events))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    with serving(
        file, "--state", state, "--no-web", "--log-level=warning", stdout=output, preexec_fn=limit_files
    ) as run:
        assert run.finish() == 1
    assert len(run.logs) == 1 and run.logs[0].startswith("Error: ") and str(state) in run.logs[0]

    result = serve(file, "--state", state)
    assert "12,000 records: 12,000 accepted" in result.stderr
    assert_last_tick_is_cold_result(printed_messages(result.stdout_bytes), events, Settings())


def test_a_jetstream_resumes_from_its_cursor_and_shows_handles(tmp_path, output):
    with LocalBluesky() as server:
        arguments = [
            server.url(),
            "--handles-api",
            server.api,
            "--state",
            tmp_path / "state",
            "--every=20ms",
            "--no-web",
        ]
        for round_, fan in enumerate(("bo", "cy"), 1):
            server.publish(post("ann", round_), repost(fan, round_, ("ann", round_)))
            with serving(*arguments, stdout=output) as run:
                run.await_log("tick", lambda tick: tick["window_events"] == 2 * round_)  # noqa: B023
                if round_ == 2:
                    wait_until(
                        lambda: any(
                            each["entries"] and each["entries"][0]["name"] for each in messages_in(output)
                        )
                    )
                run.process.terminate()
                assert run.finish() == 0
    assert "4 records: 4 accepted" in run.logs[-1]
    leaders = [
        each["entries"][0]
        for each in messages_in(output)
        if each["ranking"] == "casino.influence" and each["entries"]
    ]
    assert (leaders[-1]["user"], leaders[-1]["name"]) == ("did:plc:ann", "ann.example.org")
