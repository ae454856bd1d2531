"""What is read from a post's words: topics, links, mentions, agreement, and whether it is on track."""

from .analyser import TextAnalyser

# Raised whenever the same text and settings would give a different result.
TEXT_VERSION = 1

__all__ = ["TEXT_VERSION", "TextAnalyser"]
