import pytest

from socinf_stream.bluesky import handles, subscription
from tests.support.bluesky import LocalBluesky


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(subscription, "GATHER_SECONDS", 0.01)
    monkeypatch.setattr(subscription, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(handles, "PAUSE_SECONDS", 0.005)
    with LocalBluesky() as server:
        yield server
