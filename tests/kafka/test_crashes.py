"""The worker or the broker dies, and nothing is lost or counted twice."""

import psutil
import pytest

from socinf_incremental import Settings
from tests.support.serving import chatter

CRASHED = 77


def test_a_crash_after_each_step_of_the_commit(app):
    events = chatter(1800)
    for step in range(1, 7):
        app.send(events[step - 1 :: 6])
        worker = app.serve(crash=step)
        assert worker.wait() == CRASHED, worker.output
    worker = app.serve()
    accounting = app.settle(records=len(events))["accounting"]
    assert accounting["accepted"] == sum(accounting.values()) == len(events)
    app.assert_promise_kept(events, Settings())
    worker.terminate()


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs to limit another process's files")
def test_the_disk_fills(app):
    events = chatter(8000)
    worker = app.serve()
    worker.await_log("tick")
    psutil.Process(worker.process.pid).rlimit(psutil.RLIMIT_FSIZE, (200_000, 200_000))
    app.send(events)
    assert worker.wait() == 1
    assert "free disk space" in worker.output and "Traceback" not in worker.output
    worker = app.serve()
    assert sum(app.settle(records=len(events))["accounting"].values()) == len(events)
    app.assert_promise_kept(events, Settings())
    worker.terminate()


def test_the_broker_is_killed_and_comes_back(app, broker):
    events = chatter(3000)
    worker = app.serve()
    app.send(events[:1000])
    app.settle(records=1000)
    leaver = app.serve(state="leaver")
    leaver.await_log("assigned")
    app.send(events[1000:2000])
    broker.kill()
    try:
        leaver.await_log("Kafka at")
        leaver.terminate()  # SIGTERM does not wait for the broker
    finally:
        broker.start()
    app.send(events[2000:])
    assert sum(app.settle(records=len(events))["accounting"].values()) == len(events)
    app.assert_promise_kept(events, Settings())
    worker.terminate()
