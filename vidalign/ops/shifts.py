"""Convolutions over time as sums of shifted copies, which on a CPU beat Conv1D.

A batch's videos are laid end to end, with margins of zeros wide enough to keep them apart.
"""

from collections.abc import Callable

import tensorflow as tf


def shifted(rows: tf.Tensor, taps: int, dilation: int = 1) -> list[tf.Tensor]:
    """What each tap of a centred kernel sees of (rows, width). The views share their memory."""
    reach = (taps - 1) * dilation
    padded = tf.pad(rows, [[reach // 2, reach - reach // 2], [0, 0]])
    size = [tf.shape(rows)[0], rows.shape[1]]
    return [
        rows if start == reach // 2 else tf.slice(padded, [start, 0], size)
        for start in range(0, reach + 1, dilation)
    ]


@tf.custom_gradient
def depthwise(rows: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """Convolves each channel with its own (taps, width, 1). Only the kernel's gradient is ours."""
    image, layout = rows[None, None], {"strides": [1, 1, 1, 1], "padding": "SAME"}

    def backward(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        to_image = tf.nn.depthwise_conv2d_backprop_input(
            tf.shape(image), kernel[None], upstream[None, None], **layout
        )
        taps = [tf.reduce_sum(x * upstream, axis=0) for x in shifted(rows, kernel.shape[0])]
        return tf.reshape(to_image, tf.shape(rows)), tf.stack(taps)[:, :, None]

    return tf.squeeze(tf.nn.depthwise_conv2d(image, kernel[None], **layout), [0, 1]), backward


def end_to_end(videos: tf.Tensor, margin: int) -> tf.Tensor:
    """(batch, time, width) to (batch x (time + margin), width)."""
    return tf.reshape(tf.pad(videos, [[0, 0], [0, margin], [0, 0]]), [-1, videos.shape[2]])


def side_by_side(rows: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Undoes `end_to_end`, for the batch and time of `like`."""
    batch, time, width = tf.shape(like)[0], tf.shape(like)[1], rows.shape[1]
    videos = tf.slice(tf.reshape(rows, [batch, -1, width]), [0, 0, 0], [batch, time, width])
    return tf.ensure_shape(videos, [*like.shape[:2], width])
