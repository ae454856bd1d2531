"""The HTTP API: its endpoints, and how a question reaches the shard that can answer it."""

from .routes import add_api

__all__ = ["add_api"]
