"""The few statistics that the analyses share."""

import numpy as np
import polars as pl

CONFIDENCE = 0.95


def ranks(values: np.ndarray) -> np.ndarray:
    """From 1 for the lowest. Equal values share the mean of their ranks."""
    others = np.flatnonzero(values)  # most users score 0, and those need no sorting
    zeros, chosen = len(values) - len(others), values[others]
    result = np.full(len(values), np.count_nonzero(chosen < 0) + (zeros + 1) / 2)
    result[others] = pl.Series(chosen).rank().to_numpy() + zeros * (chosen > 0)
    return result


def correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Pearson's, which of ranks is Spearman's. None if either side is constant."""
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return None
    first, second = first - first.mean(), second - second.mean()
    return float((first * second).sum() / np.sqrt((first * first).sum() * (second * second).sum()))


def top_weights(scores: np.ndarray, count: int) -> np.ndarray:
    """1 for each of the `count` highest scores. Those tied at the cut share the places left."""
    if count >= len(scores):
        return np.ones(len(scores))
    cut = np.partition(scores, -count)[-count]
    above, tied = scores > cut, scores == cut
    return above + tied * ((count - above.sum()) / tied.sum())


def mean_with_interval(column: str, mean: str, low: str, high: str) -> list[pl.Expr]:
    """Aggregations for a mean and its Student's t interval, which is null for a single value."""
    from scipy.special import stdtrit

    values = pl.col(column)
    spread = values.count().map_batches(
        lambda counts: pl.Series(stdtrit(counts.to_numpy() - 1.0, (1 + CONFIDENCE) / 2)),
        pl.Float64,
        is_elementwise=True,
    )
    margin = (spread * values.std() / values.count().sqrt()).fill_nan(None)
    return [
        values.mean().alias(mean),
        (values.mean() - margin).alias(low),
        (values.mean() + margin).alias(high),
    ]
