"""Metrics for labelled segments (section 4.3 of the reduced CTC paper)."""

import collections
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from vidalign.metrics.overlap import Overlaps, Video, as_timeline, percent


def accuracy_counts(truth: Video, prediction: Video, background: bool) -> tuple[float, float]:
    """The time labelled rightly, and the time counted. Time past the prediction's end is wrong."""
    truth, prediction = as_timeline(truth), as_timeline(prediction)
    labelled = Overlaps(truth, prediction)
    right = labelled.common.sum()
    if not background:
        return right, labelled.true_lengths.sum()
    end = min(truth.duration, prediction.duration)
    in_steps = sum(max(min(s.end, end) - s.start, 0) for s in (*truth, *prediction))
    in_steps -= Overlaps(truth, prediction, by_label=False).common.sum()
    return right + end - in_steps, truth.duration


def accuracy(truth: Video, prediction: Video, background: bool = True) -> float:
    """The share of time labelled rightly; without `background`, of the time in true steps."""
    return percent(*accuracy_counts(truth, prediction, background))


def edit(truth: Video, prediction: Video) -> float:
    """One less the Levenshtein distance between the orders, over the longer one's length."""
    orders = ([segment.label for segment in as_timeline(side)] for side in (truth, prediction))
    return 100 * Levenshtein.normalized_similarity(*orders)


def f1(truth: Video, prediction: Video, threshold: float = 0.5, by_label: bool = True) -> float:
    """F1 of segments matched one to one, at an IoU of `threshold` or more."""
    pairs = Overlaps(as_timeline(truth), as_timeline(prediction), by_label)
    return percent(*pairs.f1_counts(threshold))


def iou(truth: Video, prediction: Video) -> float:
    """The mean, over true segments, of the best IoU with a prediction of the same label."""
    pairs = Overlaps(as_timeline(truth), as_timeline(prediction))
    return pairs.mean_over_truths(pairs.iou)


def iod(truth: Video, prediction: Video) -> float:
    """As `iou`, with the intersection over the detection's length in place of the union."""
    pairs = Overlaps(as_timeline(truth), as_timeline(prediction))
    return pairs.mean_over_truths(pairs.common / pairs.found_lengths[pairs.found])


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
        hits = {*Overlaps(truth, ranked).hits(threshold).tolist()}
        for index, segment in enumerate(ranked):
            found[segment.label].append((-(segment.score or 0), index in hits))
    if not wanted:
        return 0.0 if found else 100.0
    total = 0.0
    for label, count in wanted.items():
        score, hit = np.array(sorted(found[label])).reshape(-1, 2).T
        rank = np.searchsorted(score, score, side="right")
        total += (hit * hit.cumsum()[rank - 1] / rank).sum() / count
    return float(100 * total / len(wanted))
