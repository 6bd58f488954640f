"""Runs an encoder over a long sequence in bounded memory."""

from collections.abc import Callable

import tensorflow as tf


def in_windows(encode: Callable[[tf.Tensor], tf.Tensor], rows: tf.Tensor, size: int) -> tf.Tensor:
    """Encodes half-overlapping windows of (rows, width) one by one, and fades each into the next.

    The outer eighth of a window has no say, so an encoder that sees no further than that gives
    just what it would on the whole sequence.
    """
    count = tf.shape(rows)[0]
    span = tf.minimum(size, count)
    starts = tf.minimum(tf.range(0, count - span + size // 2, size // 2), count - span)
    index = starts[:, None] + tf.range(span)
    parts = tf.map_fn(
        lambda start: encode(rows[start : start + span]),
        starts,
        fn_output_signature=tf.float32,
        parallel_iterations=1,
    )
    depth = tf.minimum(tf.range(span), tf.range(span)[::-1]) - size // 8
    # At the video's own ends there is one window only, so any weight above zero serves.
    weights = tf.broadcast_to(tf.maximum(tf.cast(depth, tf.float32), 2.0**-20), tf.shape(index))
    weights /= tf.gather(tf.math.unsorted_segment_sum(weights, index, count), index)
    return tf.math.unsorted_segment_sum(parts * weights[:, :, None], index, count)
