import pytest

from tests.support.records import Read, lines


@pytest.fixture
def read(tmp_path):
    """Reads a file of the given bytes, text, or records as JSON lines."""

    def read(content, name="input", **options):
        if not isinstance(content, bytes):
            content = content.encode() if isinstance(content, str) else lines(*content)
        (tmp_path / name).write_bytes(content)
        return Read(tmp_path / name, **options)

    return read
