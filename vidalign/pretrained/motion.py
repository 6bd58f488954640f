"""The default features: what is in the picture, where it is, and how it moves."""

import keras
import numpy as np
import tensorflow as tf

from vidalign.layers import Res3D
from vidalign.ops.flow import optical_flow

_STAGE, _CHANNELS = 3, 256
"""The last stage knows ImageNet's objects; this one still knows shapes, such as a hand's."""
_LOOK_GRID, _FLOW_GRIDS = 2, (6, 3, 1)
_FLOW_SIZE = 64
_GREY = 0.23
"""Undoes the scaling of the pixels, near enough, so that grey runs over a range of 1."""

PARTS = _CHANNELS, _CHANNELS * _LOOK_GRID**2, 4 * sum(grid**2 for grid in _FLOW_GRIDS)
"""The widths of what is seen, where it is, and how it moves."""


class LookAndMotion(keras.layers.Layer):
    """Maps (rows, frames, size, size, 3) pixels, scaled for ImageNet, to (rows, width).

    A row's first frame is the last of the row before, so no movement falls between two rows.
    """

    width = sum(PARTS)

    def __init__(self, image_network: Res3D) -> None:
        super().__init__(name="network", dtype="float32")
        self.pathway = image_network.pathway
        self.built = True

    def call(self, clips: tf.Tensor) -> tf.Tensor:
        return tf.concat([*self._look(clips[:, 1:2]), _motion(clips)], axis=1)

    def _look(self, maps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        for level in range(_STAGE + 1):
            maps = self.pathway(maps, level=level)
        whole = tf.reduce_mean(maps, axis=[2, 3], keepdims=True)
        return whole[:, 0, 0, 0], _over_grid((maps - whole)[:, 0], _LOOK_GRID)


def _motion(clips: tf.Tensor) -> tf.Tensor:
    """How far things move down, right, up and left, in each cell of each grid."""
    grey = [
        tf.image.resize(_GREY * tf.reduce_mean(frame, 3, keepdims=True), [_FLOW_SIZE] * 2)
        for frame in tf.unstack(clips, axis=1)
    ]
    flow = optical_flow(tf.concat(grey[:-1], axis=0), tf.concat(grey[1:], axis=0))
    directions = tf.add_n(tf.split(tf.nn.relu(tf.concat([flow, -flow], axis=3)), len(grey) - 1))
    # The root keeps one fast movement from drowning the slow ones.
    return tf.sqrt(tf.concat([_over_grid(directions, grid) for grid in _FLOW_GRIDS], axis=1))


def _over_grid(maps: tf.Tensor, cells: int) -> tf.Tensor:
    """Means over cells x cells regions, which overlap so that a small shift changes little."""
    size, channels = maps.shape[2:]
    centres, places = ((np.arange(count) + 0.5) / count for count in (cells, size))
    weights = (1 - cells * np.abs(places - centres[:, None])).clip(0)
    weights = tf.constant(weights / weights.sum(axis=1, keepdims=True), tf.float32)
    means = tf.einsum("xj,nyjc->nyxc", weights, tf.einsum("yi,nijc->nyjc", weights, maps))
    return tf.reshape(means, [-1, cells**2 * channels])
