"""Prints the leader of each ranking as ticks arrive: python examples/consumer.py HOST:PORT [APP]"""

import json
import sys

from kafka import KafkaConsumer

broker, app = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "socinf"
consumer = KafkaConsumer(
    f"{app}.rankings",
    bootstrap_servers=broker,
    auto_offset_reset="earliest",  # the topic is compacted: its start holds the current rankings
    isolation_level="read_committed",  # a tick is one transaction: see all of it or none
)
newest: dict[str, int] = {}

for record in consumer:
    key = record.key.decode()
    if record.value is None:  # a topic's ranking is no longer published
        newest.pop(key, None)
        continue
    ranking = json.loads(record.value)
    if ranking["sequence"] <= newest.get(key, -1):  # a repeat
        continue
    newest[key] = ranking["sequence"]
    for leader in ranking["entries"][:1]:
        # !r, because topics and names are strangers' text.
        print(f"{ranking['as_of']} {key!r}: {leader['name'] or leader['user']!r}", flush=True)
