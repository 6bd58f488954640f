"""Metrics for labelled segments (section 4.3 of the reduced CTC paper)."""

import collections
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from vidalign.metrics.overlap import (
    Video,
    as_timeline,
    hits,
    intersections,
    ious,
    lengths,
    percent,
)
from vidalign.segments import Segment


def accuracy_counts(truth: Video, prediction: Video, background: bool) -> tuple[float, float]:
    """The time labelled rightly, and the time counted. Time past the prediction's end is wrong."""
    truth, prediction = as_timeline(truth), as_timeline(prediction)
    right = intersections(truth, prediction).sum()
    if not background:
        return right, lengths(truth).sum()
    shared = truth.replace(segments=[Segment(0, min(truth.duration, prediction.duration))])
    covered = sum(intersections(shared, side, False).sum() for side in (truth, prediction))
    covered -= intersections(truth, prediction, False).sum()
    return right + shared[0].length - covered, truth.duration


def accuracy(truth: Video, prediction: Video, background: bool = True) -> float:
    """The share of time labelled rightly; without `background`, of the time in true steps."""
    return percent(*accuracy_counts(truth, prediction, background))


def edit(truth: Video, prediction: Video) -> float:
    """One less the Levenshtein distance between the orders, over the longer one's length."""
    orders = ([segment.label for segment in as_timeline(side)] for side in (truth, prediction))
    return 100 * Levenshtein.normalized_similarity(*orders)


def f1_counts(
    truth: Video, prediction: Video, threshold: float, by_label: bool = True
) -> tuple[float, float]:
    """Twice the matches, and the number of segments on both sides."""
    overlaps = ious(as_timeline(truth), as_timeline(prediction), by_label)
    return 2 * hits(overlaps, threshold).sum(), sum(overlaps.shape)


def f1(truth: Video, prediction: Video, threshold: float = 0.5, by_label: bool = True) -> float:
    """F1 of segments matched one to one, at an IoU of `threshold` or more."""
    return percent(*f1_counts(truth, prediction, threshold, by_label))


def iou(truth: Video, prediction: Video) -> float:
    """The mean, over true segments, of the best IoU with a prediction of the same label."""
    return mean_best(ious(as_timeline(truth), as_timeline(prediction)))


def iod(truth: Video, prediction: Video) -> float:
    """As `iou`, with the intersection over the detection's length in place of the union."""
    truth, prediction = as_timeline(truth), as_timeline(prediction)
    return mean_best(intersections(truth, prediction) / lengths(prediction).clip(1e-12))


def mean_best(overlaps: np.ndarray) -> float:
    """The mean, over rows, of each row's best overlap."""
    if not overlaps.size:
        return 0.0 if any(overlaps.shape) else 100.0
    return float(100 * overlaps.max(axis=1).mean())


def mean_average_precision(
    truths: Sequence[Video], predictions: Sequence[Video], threshold: float = 0.5
) -> float:
    """Average precision over all videos, ranked by segment score, then the mean over classes.

    It is not interpolated, and segments with equal scores share one rank.
    """
    wanted: collections.Counter[object] = collections.Counter()
    found = collections.defaultdict(list)
    for pair in zip(truths, predictions, strict=True):
        truth, prediction = map(as_timeline, pair)
        wanted.update(segment.label for segment in truth)
        ranked = prediction.replace(segments=sorted(prediction, key=lambda s: -(s.score or 0)))
        for segment, hit in zip(ranked, hits(ious(truth, ranked), threshold), strict=True):
            found[segment.label].append((-(segment.score or 0), hit))
    if not wanted:
        return 0.0 if found else 100.0
    total = 0.0
    for label, count in wanted.items():
        score, hit = np.array(sorted(found[label])).reshape(-1, 2).T
        rank = np.searchsorted(score, score, side="right")
        total += (hit * hit.cumsum()[rank - 1] / rank).sum() / count
    return float(100 * total / len(wanted))
