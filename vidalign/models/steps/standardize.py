"""Puts pooled features on one scale, and disturbs them in training."""

from collections.abc import Iterable

import keras
import numpy as np
import tensorflow as tf

from vidalign.models.scaling import mean_and_deviation, usable_scale

_CHANNEL_DROPOUT = 0.2
"""Per unit of noise."""


class Standardize(keras.layers.Layer):
    """Takes the output of `ops.pooling.pool`: means, then motions.

    Videos differ most in ways that last a whole video, such as the person, the light or how a
    sensor lies. So the noise is one offset, and one choice of channels, per video.
    """

    def __init__(self, width: int, motion: bool, noise: float) -> None:
        super().__init__(name="standardize", dtype="float32")
        self.motion, self.noise = motion, noise
        self.width = width * (1 + motion)
        self.centre = self.add_weight((width,), "zeros", trainable=False, name="centre")
        self.scale = self.add_weight((2 * width,), "ones", trainable=False, name="scale")
        self.seed = keras.random.SeedGenerator()
        self.built = True

    def adapt(self, videos: Iterable[np.ndarray]) -> None:
        means, deviations = mean_and_deviation(videos)
        (centre, motion), (deviation, _) = np.split(means, 2), np.split(deviations, 2)
        self.centre.assign(centre)
        self.scale.assign(np.concatenate([usable_scale(deviation), usable_scale(motion)]))

    def call(self, pooled: tf.Tensor, training: bool = False) -> tf.Tensor:
        mean, motion = tf.split(pooled, 2, axis=2)
        deviation, usual_motion = tf.split(self.scale, 2)
        rows = (mean - self.centre) / deviation
        if self.motion:
            # Motion spans orders of magnitude. These constants leave its log near unit scale.
            rows = tf.concat([rows, 0.7 * tf.math.log(motion / usual_motion + 0.1) + 0.3], axis=2)
        if not (training and self.noise):
            return rows
        shape = (tf.shape(rows)[0], 1, self.width)
        # Motion is blind to an offset, so it differs less between videos than the means do.
        spread = self.noise * np.where(np.arange(self.width) < mean.shape[2], 1, 0.5)
        rows += keras.random.normal(shape, dtype="float32", seed=self.seed) * spread
        rate = min(_CHANNEL_DROPOUT * self.noise, 0.5)
        return keras.random.dropout(rows, rate, noise_shape=shape, seed=self.seed)
