"""The default encoder: wide context from few weights."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable, zero_padding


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
        self.drop = keras.layers.Dropout(dropout, noise_shape=(None, 1, None), **self.child("drop"))

    def build(self, input_shape: Shape) -> None:
        self.project.build(input_shape)
        for taps in self.taps:
            taps.build((None, None, 3 * self.width))

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        # One matrix product over rolled copies is faster on a CPU than a dilated Conv1D. The
        # margin of zeros is what rolls round at the ends.
        margin = [[0, 0], [0, 2 ** len(self.taps) // 2], [0, 0]]
        hidden = self.project(zero_padding(inputs, mask))
        real = tf.pad(zero_padding(tf.ones_like(hidden), mask), margin)
        hidden = tf.pad(hidden, margin) * real
        for level, taps in enumerate(self.taps):
            before, after = (tf.roll(hidden, shift, axis=1) for shift in (2**level, -(2**level)))
            update = taps(tf.concat([before, hidden, after], axis=2))
            hidden += self.drop(update, training=training) * real
        return hidden[:, : tf.shape(inputs)[1]]
