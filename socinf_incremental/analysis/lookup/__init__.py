"""Finding users and topics, and where a user stands in a ranking."""
