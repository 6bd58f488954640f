"""What the sequence layers share."""

from typing import Any

import keras
import tensorflow as tf

Shape = tuple[int | None, ...]

serializable = keras.saving.register_keras_serializable(package="vidalign")


def zero_padding(values: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """NaN in the padding goes too."""
    if mask is None:
        return values
    trailing = (None,) * (len(values.shape) - 2)
    return tf.math.multiply_no_nan(values, tf.cast(mask, values.dtype)[(..., *trailing)])


def as_weights(mask: tf.Tensor | None, values: tf.Tensor) -> tf.Tensor:
    """(batch, time, 1) of the values' type: 1 for a real row, and 0 for padding."""
    return tf.cast(tf.ones(tf.shape(values)[:2]) if mask is None else mask, values.dtype)[..., None]


class Composite(keras.layers.Layer):
    """A layer made of others. Keras records the constructor's arguments as its config."""

    def child(self, name: str) -> dict[str, Any]:
        """Arguments for a sublayer: the same precision, and the name that saved weights go by."""
        return {"name": name, "dtype": self.dtype_policy}


class SequenceLayer(Composite):
    """Maps (batch, time, any) to (batch, time, width), and passes the mask on."""

    def __init__(self, width: int, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.width = width

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], self.width)
