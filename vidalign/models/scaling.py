"""Statistics that put features on one scale."""

from collections.abc import Iterable

import numpy as np


def mean_and_deviation(videos: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Of each channel, over all the videos' (rows, width) arrays, in one pass."""
    count, total, squares = 0, np.zeros(1), np.zeros(1)
    for rows in videos:
        count += len(rows)
        total = total + rows.sum(axis=0, dtype=float)
        squares = squares + np.square(rows, dtype=float).sum(axis=0)
    mean = total / count
    return mean, np.sqrt((squares / count - mean**2).clip(0))


def usable_scale(scale: np.ndarray) -> np.ndarray:
    """A channel that never varied in training must not explode when it does later."""
    return scale.clip(1e-3 * np.median(scale[scale > 0]) if scale.any() else 1)
