"""The service on Kafka: the ingest and scoring stages, their topics, and the `feed` and `watch` clients."""
