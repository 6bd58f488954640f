"""The paper's fully convolutional encoder (section 3.2.2)."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable, zero_padding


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
        hidden = zero_padding(inputs, mask)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            update = convolution(hidden)
            if hidden.shape[-1] == self.width:
                update += hidden
            hidden = tf.nn.relu(norm(update, mask=mask, training=training))
            hidden = zero_padding(self.drop(hidden, training=training), mask)
        return hidden
