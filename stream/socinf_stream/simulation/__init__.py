"""A seeded conversation among the made-up people of a made-up town."""

from .conversation import START, Conversation

__all__ = ["START", "Conversation"]
