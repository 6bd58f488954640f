"""The paper's fully convolutional encoder (section 3.2.2)."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, as_weights, serializable, zero_padding
from vidalign.ops.batch_norm import batch_norm
from vidalign.ops.shifts import depthwise, end_to_end, side_by_side


@serializable
class SeparableConvStack(SequenceLayer):
    """Depthwise-separable convolutions, each followed by a shortcut, batch norm and ReLU."""

    def __init__(
        self,
        width: int = 1536,
        depth: int = 15,
        kernel_size: int = 5,
        dropout: float = 0.0,
        **kwargs: object,
    ) -> None:
        super().__init__(width, **kwargs)
        self.kernel_size = kernel_size
        self.convolutions = [
            keras.layers.SeparableConv1D(
                width, kernel_size, padding="same", use_bias=False, **self.child(f"convolution_{i}")
            )
            for i in range(depth)
        ]
        self.norms = [
            keras.layers.BatchNormalization(momentum=0.95, **self.child(f"norm_{i}"))
            for i in range(depth)
        ]
        self.drop = keras.layers.Dropout(dropout, **self.child("drop"))

    def build(self, input_shape: Shape) -> None:
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            convolution.build(input_shape)
            input_shape = self.compute_output_shape(input_shape)
            norm.build(input_shape)

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        real = end_to_end(as_weights(mask, inputs), self.kernel_size // 2)
        hidden = end_to_end(zero_padding(inputs, mask), self.kernel_size // 2)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            update = _convolve(hidden, convolution)
            if hidden.shape[1] == self.width:
                update += hidden
            hidden = tf.nn.relu(_normalize(update, real, norm, training))
            hidden = self.drop(hidden, training=training) * real
        return side_by_side(hidden, inputs)


# Keras's layers hold the weights. These two do their sums in less time than their own calls.


def _convolve(rows: tf.Tensor, layer: keras.layers.SeparableConv1D) -> tf.Tensor:
    spread = depthwise(rows, tf.convert_to_tensor(layer.depthwise_kernel))
    return spread @ tf.squeeze(layer.pointwise_kernel, 0)


def _normalize(
    rows: tf.Tensor, real: tf.Tensor, norm: keras.layers.BatchNormalization, training: bool
) -> tf.Tensor:
    if not (training and norm.trainable):
        return norm(rows[None], training=False)[0]
    values, real = tf.cast(rows, norm.dtype), tf.cast(real, norm.dtype)
    normal, *statistics = batch_norm(values, real, norm.gamma, norm.beta, norm.epsilon)
    for moving, value in zip((norm.moving_mean, norm.moving_variance), statistics, strict=True):
        moving.assign(moving + (1 - norm.momentum) * (value - moving))
    return tf.cast(normal, rows.dtype)
