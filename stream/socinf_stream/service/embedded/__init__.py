"""The service with no broker: files, pipes and Jetstreams feed one scoring loop in this process."""
