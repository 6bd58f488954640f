"""MT-GBD's temporal convolution (Eq. 8 and 9)."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable, zero_padding


@serializable
class TemporalConv(SequenceLayer):
    """Adds to its input a three-tap convolution, a ReLU and a projection."""

    def __init__(
        self, width: int = 768, dilation: int = 1, dropout: float = 0.0, **kwargs: object
    ) -> None:
        super().__init__(width, **kwargs)
        self.taps = keras.layers.Conv1D(
            width,
            3,
            padding="same",
            dilation_rate=dilation,
            activation="relu",
            **self.child("taps"),
        )
        self.project = keras.layers.Dense(width, **self.child("project"))
        self.drop = keras.layers.Dropout(dropout, **self.child("drop"))

    def build(self, input_shape: Shape) -> None:
        self.taps.build(input_shape)
        self.project.build(input_shape)

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        inputs = zero_padding(inputs, mask)
        update = self.drop(self.project(self.taps(inputs)), training=training)
        return zero_padding(inputs + update, mask)
