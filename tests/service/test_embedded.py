import gzip
import os

import pytest

from socinf_incremental import Scorer, Settings
from tests.support.serving import as_lines, assert_last_tick_is_cold_result, chatter, printed_messages

EVENTS = chatter(600)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "events.jsonl"


@pytest.fixture
def resume(serve, file, tmp_path):
    """Serves the file with this content, checks the rankings and sequence, and returns what was logged."""
    sequences = [0]

    def run(content, events):
        if content is not None:
            file.write_bytes(content)
        result = serve(file, "--state", tmp_path / "state")
        assert result.exit_code == 0, result.stderr
        messages = printed_messages(result.stdout_bytes)
        assert_last_tick_is_cold_result(messages, events, Settings())
        assert messages[-1]["caught_up"] and messages[0]["sequence"] > sequences[-1]
        sequences.append(messages[-1]["sequence"])
        return result.stderr

    return run


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_appended_file_goes_on_where_it_was(resume, pack):
    first = pack(as_lines(EVENTS[:400]))
    resume(first, EVENTS[:400])
    assert "400 records: 400 accepted" in resume(None, EVENTS[:400])
    assert "600 records: 600 accepted" in resume(first + pack(as_lines(EVENTS[400:])), EVENTS)


@pytest.mark.parametrize("replacement", [EVENTS[200:250], EVENTS[200:], EVENTS[:100] + EVENTS[300:]])
def test_a_replaced_file_is_read_from_its_start(resume, replacement):
    resume(as_lines(EVENTS[:200]), EVENTS[:200])
    assert "has been replaced" in resume(as_lines(replacement), EVENTS[:200] + replacement)


def test_an_edit_that_keeps_the_size_and_date_is_noticed(resume, file):
    events = [*EVENTS[:300], {"type": "tweet", "user": "ann", "time": EVENTS[300]["time"]}, *EVENTS[300:]]
    resume(as_lines(events), events)
    before = file.stat()
    file.write_bytes(as_lines(events).replace(b"ann", b"bob"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    resume(None, [*events, events[300] | {"user": "bob"}])


@pytest.mark.parametrize(("missing", "again"), [(1, "1 duplicate"), (20, "0 duplicate")])
def test_a_half_written_last_line_counts_once_it_is_finished(resume, missing, again):
    resume(as_lines(EVENTS[:400])[:-missing], EVENTS[: 400 if missing == 1 else 399])
    assert f"600 accepted, {again}" in resume(as_lines(EVENTS), EVENTS)


def test_files_in_any_order_and_standard_input(serve, file, tmp_path):
    file.write_bytes(as_lines(EVENTS[400:]))
    (tmp_path / "older.jsonl").write_bytes(as_lines(EVENTS[:200]))
    result = serve(
        file, "-", tmp_path / "older.jsonl", "--window=1h", "--every=1ms", input=as_lines(EVENTS[200:400])
    )
    assert result.exit_code == 0
    assert_last_tick_is_cold_result(printed_messages(result.stdout_bytes), EVENTS, Settings(window="1h"))


def test_files_win_over_a_broker_from_the_environment(serve):
    result = serve("-", input=as_lines(EVENTS), env={"SOCINF_BROKER": "127.0.0.1:1", "SOCINF_SHARDS": "1"})
    assert "600 accepted" in result.stderr


def test_a_locked_folder_is_one_message(serve, resume, file, tmp_path):
    resume(as_lines(EVENTS), EVENTS)
    with Scorer(Settings(), tmp_path / "state"):
        result = serve(file, "--state", tmp_path / "state")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1) and str(
        tmp_path / "state"
    ) in result.stderr
    resume(None, EVENTS)


@pytest.mark.parametrize(
    ("arguments", "content", "status", "words"),
    [
        ([], b"", 2, "give either --broker"),
        (["-", "--broker=127.0.0.1:1"], b"", 2, "give either --broker"),
        (["--broker=127.0.0.1:1"], b"", 2, "needs --state"),
        (["-", "--shards"], b"", 2, "needs --broker"),
        (["-", "--every=often"], b"", 2, "not a duration"),
        (["-", "--memory-budget=lots"], b"", 2, "not a size"),
        (["missing.jsonl"], b"", 1, "No such file"),
        (["-"], b"{broken\n", 1, "no record could be read"),
        (["-", "--strict"], as_lines(EVENTS[:5]) + b"{broken\n", 1, "1 rejected"),
    ],
)
def test_mistakes(serve, arguments, content, status, words):
    result = serve(*arguments, input=content)
    assert result.exit_code == status and words in result.stderr
