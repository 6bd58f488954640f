"""The paper's recurrent encoder (section 3.2.1)."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable, zero_padding


@serializable
class BLSTM(SequenceLayer):
    """A bidirectional LSTM. The output joins both directions, so it is 2 x `units` wide.

    Recurrent dropout turns cuDNN off on a GPU.
    """

    def __init__(
        self,
        units: int = 1024,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        **kwargs: object,
    ) -> None:
        super().__init__(2 * units, **kwargs)
        self.drop = keras.layers.Dropout(dropout, noise_shape=(None, 1, None), **self.child("drop"))
        self.forward, self.backward = (
            keras.layers.LSTM(
                units,
                recurrent_dropout=recurrent_dropout,
                return_sequences=True,
                **self.child(name),
            )
            for name in ("forward", "backward")
        )

    def build(self, input_shape: Shape) -> None:
        self.forward.build(input_shape)
        self.backward.build(input_shape)

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        # With the real frames gathered at the front, the recurrences need no mask of their own.
        real = tf.ones(tf.shape(inputs)[:2], tf.int32) if mask is None else tf.cast(mask, tf.int32)
        time = tf.range(1, tf.shape(inputs)[1] + 1)
        inputs = self.drop(zero_padding(inputs, mask), training=training)
        outputs = []
        for lstm, rank in ((self.forward, time[::-1]), (self.backward, time)):
            order = tf.argsort(real * rank, direction="DESCENDING", stable=True)
            states = lstm(tf.gather(inputs, order, batch_dims=1), training=training)
            outputs.append(tf.gather(states, tf.argsort(order), batch_dims=1))
        return zero_padding(tf.concat(outputs, axis=2), mask)
