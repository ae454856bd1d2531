"""Ending asyncio tasks."""

import asyncio
from collections.abc import Awaitable
from typing import Any

CLOSE_SECONDS = 2


async def first_of(*jobs: Awaitable[Any]) -> None:
    """Run the jobs until one ends or fails, then cancel the others and wait while they clean up."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome


async def close_soon(stopping: Awaitable[Any]) -> None:
    """With the broker down, a client would wait for ever to say goodbye."""
    task = asyncio.ensure_future(stopping)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([task], timeout=CLOSE_SECONDS)
    task.cancel()
