"""What is read from a post's words: topics, links, mentions, agreement, and whether it is on track."""

from .analyser import TextAnalyser

__all__ = ["TextAnalyser"]
