"""IP's Q for each node of a retweet graph: the larger of the user's items and their largest S."""

import numpy as np

from ..columns.compiled import kernel
from ..graphs.graph import Matrix


@kernel
def fill_quotas(matrix: Matrix, items: np.ndarray, quotas: np.ndarray) -> None:
    for node in range(len(quotas)):
        quotas[node] = max(items[node], 1)
    for entry in matrix.entries:
        if entry.value > 1:
            quotas[entry.node] = max(quotas[entry.node], entry.value)
