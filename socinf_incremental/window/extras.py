"""Each event's list of topics, URLs and profile notices. A value's two lowest bits say which it is."""

import numpy as np

from ..columns.cells import NONE
from ..columns.compiled import inlined
from ..columns.table import allocate, release
from .tables import URL_EXTRA, Tables

TOPIC, NOTICE, URL = 0, 1, URL_EXTRA  # above the bits: a topic's slot, a notice's slot, a URL's hash


@inlined
def push(tables: Tables, event: np.record, which: int, value: int) -> None:
    if which == TOPIC and event.extras == NONE:
        event.extras = NONE - 1 - value  # most lists are one topic, so a last topic takes no node
    else:
        node = allocate(tables.extras, value << 2 | which)
        tables.extras.records[node].next, event.extras = event.extras, node


@inlined
def read(tables: Tables, node: int) -> tuple[int, int, int]:
    """Which extra is at `node`, its value, and the next node."""
    if node < NONE:
        return TOPIC, NONE - 1 - node, NONE
    extra = tables.extras.records[node]
    return extra.key & 3, extra.key >> 2, np.int64(extra.next)  # type: ignore[return-value]


@inlined
def pop(tables: Tables, event: np.record) -> tuple[int, int]:
    node = np.int64(event.extras)
    which, value, event.extras = read(tables, node)
    if node > NONE:
        release(tables.extras, node)
    return which, value
