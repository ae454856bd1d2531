"""Array-backed containers for compiled code. They know nothing of events."""
