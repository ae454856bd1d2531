"""Compiling the kernels, which happens once for each release and machine."""

import os
import zlib
from tempfile import TemporaryDirectory

import msgspec

from ..columns.compiled import CACHE_FOLDER

# Numba's cache is by source path too, so each installation has its own mark.
_MARK = CACHE_FOLDER / f"compiled-{zlib.crc32(os.fsencode(__file__)):x}"


def kernels_are_cached() -> bool:
    return _MARK.exists()


def precompile() -> None:
    """Run every kernel once, on a few made-up events."""
    from ..events.decoder import Decoder
    from ..scorer import Scorer
    from ..settings import Settings

    events: list[dict[str, object]] = [
        {
            "type": "retweet",
            "id": n,
            "user": n % 7,
            "target_user": n % 5,
            "time": n,
            "topics": ["t"],
            "urls": [f"{n}"],
        }
        for n in range(400)
    ]
    events += [{"type": "forget", "user": 1, "time": 50}, {"type": "delete", "target_id": 3, "time": 50}]
    events.append(
        {"type": "comment", "user": 2, "target_user": 3, "time": 60, "text": "no", "name": "N" * 200}
    )
    Decoder(Settings()).decode(msgspec.json.encode(events))
    for preset in ("default", "paper"):
        with TemporaryDirectory() as folder, Scorer(Settings(preset=preset), folder) as scorer:
            scorer.add(events)
            for at in (300, None):
                for ranking in scorer.refresh(at).values():
                    ranking.message()
                    ranking.entry(2)
    if CACHE_FOLDER.is_dir() and os.access(CACHE_FOLDER, os.W_OK):
        _MARK.touch()
