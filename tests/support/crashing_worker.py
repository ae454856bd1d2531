"""`python -m tests.support.crashing_worker STEP serve ...` dies just after that step of docs/faults.md.

It waits for a commit that carries events, so that there is something to lose.
"""

import os
import sys

from aiokafka import AIOKafkaProducer

from socinf_incremental.scorer import Scorer
from socinf_stream.cli.main import main

CRASHED = 77
step = int(sys.argv.pop(1))
commit_transaction, add, refresh = AIOKafkaProducer.commit_transaction, Scorer.add, Scorer.refresh
stored_events = ticked = False


def after(*steps):
    if step in steps:
        os._exit(CRASHED)


async def crashing_commit(producer):
    name = producer._txn_manager.transactional_id
    written, committed = (
        (1, 2) if ".ingest." in name else (5, 6) if ticked and ".publish." in name else (0, 0)
    )
    after(written)
    await commit_transaction(producer)
    after(committed)


def crashing_add(scorer, batch, **options):
    global stored_events
    accounting = add(scorer, batch, **options)
    if len(batch):
        stored_events = True
        after(3)
    return accounting


def crashing_refresh(scorer, *arguments, **options):
    global ticked
    rankings = refresh(scorer, *arguments, **options)
    if ticked := stored_events:
        after(4)
    return rankings


AIOKafkaProducer.commit_transaction, Scorer.add, Scorer.refresh = (
    crashing_commit,
    crashing_add,
    crashing_refresh,
)
main()
