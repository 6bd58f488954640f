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
        hidden = zero_padding(self.project(zero_padding(inputs, mask)), mask)
        for level, taps in enumerate(self.taps):
            # One matrix product over shifted copies is faster on a CPU than a dilated Conv1D.
            gap = 2**level
            padded = tf.pad(hidden, [[0, 0], [gap, gap], [0, 0]])
            update = taps(tf.concat([padded[:, : -2 * gap], hidden, padded[:, 2 * gap :]], axis=2))
            hidden = zero_padding(hidden + self.drop(update, training=training), mask)
        return hidden
