import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from socinf_stream.cli.main import COMMANDS
from tests.support.command import AS_PROCESS, CONVERSATION, json_lines, run


def modules_loaded_by(*words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *AS_PROCESS[1:], *map(str, words)],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_lists_every_command_and_loads_no_library():
    assert all(f"\n  {name} " in run("--help").stdout for name in COMMANDS)
    assert not modules_loaded_by("--help") & {"numpy", "msgspec", "rich"}


def test_ranking_native_events_loads_only_what_it_needs():
    loaded = modules_loaded_by("rank", CONVERSATION, "--format", "jsonl")
    assert "numba" in loaded
    assert not loaded & {"polars", "faust", "aiohttp", "vaderSentiment", "rich", "kafka"}


def test_version():
    assert run("--version").stdout.startswith("socinf, version 0.")


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        (["rank", "nowhere.jsonl"], 1, "nowhere.jsonl: No such file"),
        (["rank", CONVERSATION.parent], 1, "examples"),
        (["rank", CONVERSATION, "--window", "300"], 2, "not a duration"),
        (["rank", CONVERSATION, "--top", "0"], 2, "top"),
        (["rank", CONVERSATION, "--at", "noon"], 2, "--at"),
        (["rank", CONVERSATION, "--ranking", "ip"], 2, "ip.influence"),
        (["rank", CONVERSATION, "--set", "ip.min_item=1"], 2, "Did you mean ip.min_items?"),
        (["rank", CONVERSATION, "--set", "restart"], 2, "has no value"),
        (["rank", CONVERSATION, "--input-format", "xml"], 2, "mastodon"),
        (["rank", CONVERSATION, "--config", "nowhere.toml"], 2, "nowhere.toml"),
        (["rank", CONVERSATION, "--set", "algorithms=ur", "--ranking", "ip.influence"], 2, "algorithms"),
        (["replay", CONVERSATION, "--every", "0s"], 2, "--every"),
        (["replay", CONVERSATION, "--from", "2024-05-09", "--at", "2024-05-08"], 2, "is after"),
        (["replay", CONVERSATION, "--report", "nowhere/report.html"], 2, "no folder"),
    ],
)
def test_a_mistake_gets_one_line(words, status, says):
    result = run(*words, status=status)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1 and says in result.stderr


def test_a_closed_pipe_ends_quietly():
    words = [*AS_PROCESS, "replay", CONVERSATION, "--format", "jsonl"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b'{"schema":1')
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly_while_input_is_awaited():
    with subprocess.Popen(
        [*AS_PROCESS, "rank", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        process.stdin.write(
            json_lines({"type": "tweet", "user": "a", "time": 1}, {"type": "tweet", "time": 1})
        )
        process.stdin.flush()
        assert "`user` is missing" in process.stderr.readline()
        while process.poll() is None:  # Python misses a signal that lands just before it starts a read
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
        assert (process.stderr.read(), process.wait()) == ("", 130)
