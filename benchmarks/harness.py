"""Timing and printing, the same in every benchmark."""

import time
from collections.abc import Callable
from typing import Any


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def best_of(runs: int, function: Callable[[], Any]) -> float:
    return min(timed(function)[0] for _ in range(runs))


def report(what: str, *, ours: float, peer_name: str, peer: float) -> None:
    """Both in seconds. A ratio above 1 is in our favour."""
    print(f"{what}: {_seconds(ours)}; {peer_name}: {_seconds(peer)}; ratio {peer / ours:.2f}", flush=True)


def figure(what: str, value: float, unit: str) -> None:
    print(f"{what}: {value:,.0f} {unit}" if abs(value) >= 1000 else f"{what}: {value:.3g} {unit}", flush=True)


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
