"""How segments overlap, and the one-to-one matching built on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vidalign.segments import BACKGROUND, Timeline

Video = Timeline | Sequence[Any] | np.ndarray


def as_timeline(video: Video) -> Timeline:
    if not isinstance(video, Timeline):
        return Timeline.from_labels(video, BACKGROUND)
    return video.replace(segments=[s for s in video if s.label != BACKGROUND])


def lengths(timeline: Timeline) -> np.ndarray:
    return np.array([segment.length for segment in timeline], float)


def intersections(truth: Timeline, prediction: Timeline, by_label: bool = True) -> np.ndarray:
    """(truth segments, predicted segments) time in common; with `by_label`, under one label."""
    ids: dict[Any, int] = {}
    first, second = (
        np.array([(s.start, s.end, ids.setdefault(s.label, len(ids))) for s in side]).reshape(-1, 3)
        for side in (truth, prediction)
    )
    common = np.minimum.outer(first[:, 1], second[:, 1]) - np.maximum.outer(
        first[:, 0], second[:, 0]
    )
    return common.clip(0) * (np.equal.outer(first[:, 2], second[:, 2]) if by_label else 1)


def ious(truth: Timeline, prediction: Timeline, by_label: bool = True) -> np.ndarray:
    common = intersections(truth, prediction, by_label)
    return common / np.maximum(np.add.outer(lengths(truth), lengths(prediction)) - common, 1e-12)


def hits(overlaps: np.ndarray, threshold: float) -> np.ndarray:
    """For each prediction in turn: whether its best truth overlaps enough and is still free."""
    found = np.zeros(overlaps.shape[1], bool)
    if overlaps.size:
        best = overlaps.max(axis=0)
        enough = np.flatnonzero((best >= threshold - 1e-9) & (best > 0))
        found[enough[np.unique(overlaps.argmax(axis=0)[enough], return_index=True)[1]]] = True
    return found


def percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole else 100.0
