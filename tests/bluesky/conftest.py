import pytest

from socinf_stream.bluesky import handles, jetstream
from tests.support.bluesky import LocalBluesky


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(jetstream, "GATHER_SECONDS", 0.01)
    monkeypatch.setattr(jetstream, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(handles, "PAUSE_SECONDS", 0.005)
    with LocalBluesky() as server:
        yield server
