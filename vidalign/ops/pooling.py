"""Temporal pooling of frames into rows, and its inverse for scores."""

import numpy as np
import tensorflow as tf

from vidalign.ops.tracing import traced

_VALUES_AT_ONCE = 2_000_000


@traced
def pool(features: tf.Tensor, length: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Summarises every `size` frames by their mean and their motion.

    Motion is the root mean square of the change from one frame to the next. It keeps what a
    mean would erase, such as the shaking of a sensor.

    Args:
        features: (batch, frames, width), padded with anything.
        length: (batch,) frames in each video.
        size: (batch,) frames per row.

    Returns:
        (batch, rows, 2 x width): the means, then the motions, and zeros in the padding.
    """
    batch, time = tf.shape(features)[0], tf.range(tf.shape(features)[1])
    present = time < length[:, None]
    rows = tf.reduce_max(-(-length // size))
    slot = tf.where(present, time // size[:, None] + tf.range(batch)[:, None] * rows, -1)
    features = tf.where(present[:, :, None], features, 0)
    # The first frame has none before it, so it borrows the change to the second.
    change = features - tf.gather(features, tf.abs(time - 1) % tf.size(time), axis=1)
    change = tf.where((length > 1)[:, None, None], change, 0)
    count = tf.math.unsorted_segment_sum(tf.ones_like(slot, tf.float32), slot, batch * rows)

    def mean(values: tf.Tensor) -> tf.Tensor:
        total = tf.math.unsorted_segment_sum(values, slot, batch * rows)
        return tf.reshape(total / tf.maximum(count, 1)[:, None], [batch, rows, -1])

    # The tiny offset keeps the gradient finite in a still scene.
    return tf.concat([mean(features), tf.sqrt(mean(change**2) + 1e-30)], axis=2)


def pool_array(features: np.ndarray, size: int) -> np.ndarray:
    """Pools one video's (frames, width) a piece at a time, to bound the memory used."""
    step, pieces = size * max(_VALUES_AT_ONCE // features.shape[1] // size, 2), []
    for start in range(0, len(features), step):
        lead = min(start, size)  # Motion needs the frame before, so pieces overlap by a row.
        piece = tf.constant(np.asarray(features[None, start - lead : start + step], np.float32))
        rows = pool(piece, tf.constant(piece.shape[1:2]), tf.constant([size]))
        pieces.append(rows.numpy()[0, lead // size :])
    return np.concatenate(pieces)


def unpool(rows: tf.Tensor, frames: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Interpolates one video's (rows, width) values back to (frames, width)."""
    last = tf.shape(rows)[0] - 1
    centre = (tf.cast(tf.range(frames), tf.float64) + 0.5) / tf.cast(size, tf.float64) - 0.5
    position = tf.clip_by_value(centre, 0, tf.cast(last, tf.float64))
    before = tf.cast(position, tf.int32)
    weight = tf.cast(position % 1, rows.dtype)[:, None]
    after = tf.minimum(before + 1, last)
    return tf.gather(rows, before) * (1 - weight) + tf.gather(rows, after) * weight
