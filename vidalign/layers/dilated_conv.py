"""The default encoder: wide context from few weights."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, as_weights, serializable, zero_padding
from vidalign.ops.shifts import end_to_end, shifted, side_by_side


@serializable
class DilatedConvStack(SequenceLayer):
    """Residual three-tap convolutions whose dilation doubles. It sees 2^depth - 1 rows each way."""

    def __init__(
        self, width: int = 64, depth: int = 5, dropout: float = 0.0, **kwargs: object
    ) -> None:
        super().__init__(width, **kwargs)
        self.project = keras.layers.Dense(width, "relu", **self.child("project"))
        small = keras.initializers.VarianceScaling
        self.taps = [
            keras.layers.Dense(
                width, "relu", kernel_initializer=small(0.25), **self.child(f"taps_{i}")
            )
            for i in range(depth)
        ]
        self.drop = keras.layers.Dropout(dropout, **self.child("drop"))

    def build(self, input_shape: Shape) -> None:
        self.project.build(input_shape)
        for taps in self.taps:
            taps.build((None, None, 3 * self.width))

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        margin, real = 2 ** len(self.taps) // 2, as_weights(mask, inputs)
        hidden = end_to_end(self.project(zero_padding(inputs, mask)) * real, margin)
        for level, taps in enumerate(self.taps):
            parts = zip(shifted(hidden, 3, 2**level), tf.split(taps.kernel, 3), strict=True)
            update = tf.add_n([rows @ kernel for rows, kernel in parts])
            kept = real
            if training and self.drop.rate:  # A dropped channel is gone for its whole video.
                channels = tf.ones([tf.shape(real)[0], 1, self.width], real.dtype)
                kept *= self.drop(channels, training=True)
            hidden += tf.nn.relu(tf.nn.bias_add(update, taps.bias)) * end_to_end(kept, margin)
        return side_by_side(hidden, inputs)
