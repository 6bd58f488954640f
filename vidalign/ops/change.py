"""How much a sequence changes at each position, at several scales."""

from collections.abc import Callable

import tensorflow as tf

SCALES = (2, 5, 12, 30)
"""In positions: how far before and after a point its change is measured."""
_HIGHEST = 12


def change(rows: tf.Tensor, unlike: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """(positions, scales): how unlike the past is to the future, against what is usual here."""
    index = tf.cast(tf.range(tf.shape(rows)[0]), tf.float64)
    distance, rows, found = index[1:, None] - 0.5 - index, tf.cast(rows, tf.float64), []
    for scale in SCALES:
        weights = tf.exp(-tf.abs(distance) / scale)
        sides = tf.where(distance > 0, weights, 0), tf.where(distance < 0, weights, 0)
        value = unlike(*(side @ rows / tf.reduce_sum(side, 1, keepdims=True) for side in sides))
        value -= _median(value)
        # The median deviation is not inflated by the peaks, so a clean cut stands far out.
        value /= 1.48 * _median(tf.abs(value)) + 0.01 * tf.reduce_max(tf.abs(value)) + 1e-9
        value = tf.cast(value, tf.float32)
        # High peaks are scaled down whole, since clipping would blur where they are.
        peaks = tf.nn.max_pool1d(value[None, :, None], 4 * scale + 1, 1, "SAME")[0, :, 0]
        found.append(tf.maximum(value / tf.maximum(peaks / _HIGHEST, 1), -4))
    return tf.pad(tf.stack(found, axis=1), [[1, 0], [0, 0]])


def angle(before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    """For speech, whose amount varies from place to place."""
    sizes = tf.norm(before, axis=1) * tf.norm(after, axis=1)
    return 1 - tf.math.divide_no_nan(tf.reduce_sum(before * after, axis=1), sizes)


def squared_distance(before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum((before - after) ** 2, axis=1)


def _median(values: tf.Tensor) -> tf.Tensor:
    ordered, last = tf.sort(values), tf.size(values) - 1
    return (ordered[last // 2] + ordered[(last + 1) // 2]) / 2
