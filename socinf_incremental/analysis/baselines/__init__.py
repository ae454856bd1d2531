"""The simpler measures that the IP paper is judged against."""

from .measures import solve_baseline

__all__ = ["solve_baseline"]
