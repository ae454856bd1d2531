"""From input records to columnar batches of events."""
