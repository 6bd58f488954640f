"""The Transformer block that both papers use, and the encoder and decoder of section 3.2.3."""

import keras
import numpy as np
import tensorflow as tf

from vidalign.layers.base import (
    Composite,
    SequenceLayer,
    Shape,
    as_weights,
    serializable,
    zero_padding,
)
from vidalign.ops.attention import attend


def add_positions(values: tf.Tensor) -> tf.Tensor:
    """Adds fixed sinusoids that tell the rows of (batch, time, width) apart."""
    channel = np.arange(values.shape[-1])
    rate = 10_000.0 ** -(channel // 2 * 2 / len(channel))
    time = tf.cast(tf.range(tf.shape(values)[1]), tf.float32)[:, None]
    return values + tf.cast(tf.sin(time * rate + channel % 2 * np.pi / 2), values.dtype)


def _normalize(rows: tf.Tensor, norm: keras.layers.LayerNormalization) -> tf.Tensor:
    """The layer's own sums, in fewer passes over the rows."""
    centred = tf.cast(rows, norm.dtype)
    centred -= tf.reduce_mean(centred, axis=2, keepdims=True)
    variance = tf.reduce_mean(tf.square(centred), axis=2, keepdims=True)
    scaled = centred * tf.math.rsqrt(variance + norm.epsilon) * norm.gamma
    return tf.cast(tf.nn.bias_add(scaled, norm.beta), rows.dtype)


class _Attention(Composite):
    """Multi-head attention with its shortcut and layer norm."""

    def __init__(
        self, width: int, heads: int, dropout: float, epsilon: float, **kwargs: object
    ) -> None:
        super().__init__(**kwargs)
        self.heads, self.head_width = heads, width // heads
        self.query, self.key, self.value = (
            keras.layers.Dense(heads * self.head_width, **self.child(name))
            for name in ("query", "key", "value")
        )
        self.merge = keras.layers.Dense(width, **self.child("merge"))
        self.drop = keras.layers.Dropout(dropout, **self.child("drop"))
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, **self.child("norm"))

    def build(self, input_shape: Shape) -> None:
        for layer in (self.query, self.key, self.value, self.norm):
            layer.build(input_shape)
        self.merge.build((None, None, self.heads * self.head_width))

    def call(
        self,
        inputs: tf.Tensor,
        source: tf.Tensor,
        real: tf.Tensor | None = None,
        causal: bool = False,
        training: bool = False,
    ) -> tf.Tensor:
        batch, time = tf.shape(inputs)[0], tf.shape(inputs)[1]
        query, key, value = (
            tf.reshape(tf.transpose(x, [0, 2, 1]), [batch, self.heads, self.head_width, -1])
            for x in (self.query(inputs), self.key(source), self.value(source))
        )
        heads = attend(query, key, value, real, causal)
        heads = tf.reshape(heads, [batch, self.heads * self.head_width, time])
        update = self.merge(tf.transpose(heads, [0, 2, 1]))
        return _normalize(inputs + self.drop(update, training=training), self.norm)


@serializable
class TransformerBlock(SequenceLayer):
    """Self-attention and a feed-forward network, each with a shortcut and then layer norm.

    With `decoder`, a row sees only the rows up to itself, and then attends to `memory`.
    """

    def __init__(
        self,
        width: int = 512,
        heads: int = 8,
        inner_width: int = 2048,
        dropout: float = 0.0,
        activation: str = "relu",
        epsilon: float = 1e-5,
        decoder: bool = False,
        **kwargs: object,
    ) -> None:
        super().__init__(width, **kwargs)
        names = ["attention", "memory_attention"] if decoder else ["attention"]
        self.attentions = [
            _Attention(width, heads, dropout, epsilon, **self.child(name)) for name in names
        ]
        self.expand = keras.layers.Dense(inner_width, activation, **self.child("expand"))
        self.shrink = keras.layers.Dense(width, **self.child("shrink"))
        self.drop = keras.layers.Dropout(dropout, **self.child("drop"))
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, **self.child("norm"))

    def build(self, inputs_shape: Shape) -> None:
        for layer in (*self.attentions, self.expand, self.norm):
            layer.build(inputs_shape)
        self.shrink.build(self.expand.compute_output_shape(inputs_shape))

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return inputs_shape

    def call(
        self,
        inputs: tf.Tensor,
        memory: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
        memory_mask: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        hidden = zero_padding(inputs, mask)
        if memory is None:
            hidden = self.attentions[0](hidden, hidden, mask, training=training)
        else:
            hidden = self.attentions[0](hidden, hidden, causal=True, training=training)
            memory = zero_padding(memory, memory_mask)
            hidden = self.attentions[1](hidden, memory, memory_mask, training=training)
        update = self.drop(self.shrink(self.expand(hidden)), training=training)
        return _normalize(hidden + update, self.norm) * as_weights(mask, hidden)


@serializable
class TransformerEncoder(SequenceLayer):
    """A projection, sinusoidal positions, and `depth` blocks."""

    def __init__(
        self,
        width: int = 512,
        depth: int = 6,
        heads: int = 8,
        dropout: float = 0.0,
        **kwargs: object,
    ) -> None:
        super().__init__(width, **kwargs)
        self.project = keras.layers.Dense(width, **self.child("project"))
        self.blocks = [
            TransformerBlock(width, heads, 4 * width, dropout, **self.child(f"block_{i}"))
            for i in range(depth)
        ]

    def build(self, input_shape: Shape) -> None:
        self.project.build(input_shape)
        for block in self.blocks:
            block.build((None, None, self.width))

    def call(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        hidden = add_positions(self.project(zero_padding(inputs, mask)))
        for block in self.blocks:
            hidden = block(hidden, mask=mask, training=training)
        return hidden


@serializable
class TransformerDecoder(Composite):
    """Predicts each next step from the steps before it and an encoder's output.

    Given (batch, steps) class ids, it returns (batch, steps + 1, classes + 1) logits: row i is
    for step i, and the extra class ends the list. Passing the true steps is teacher forcing.
    """

    def __init__(
        self,
        classes: int,
        width: int = 512,
        depth: int = 6,
        heads: int = 8,
        dropout: float = 0.0,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.classes, self.width = classes, width
        self.embed = keras.layers.Embedding(
            classes + 1, width, "random_normal", **self.child("embed")
        )
        self.blocks = [
            TransformerBlock(
                width, heads, 4 * width, dropout, decoder=True, **self.child(f"block_{i}")
            )
            for i in range(depth)
        ]
        self.classify = keras.layers.Dense(classes + 1, **self.child("classify"))

    def build(self, steps_shape: Shape) -> None:
        for layer in (self.embed, *self.blocks, self.classify):
            layer.build((None, None, self.width))

    def compute_mask(self, steps: tf.Tensor, previous_mask: tf.Tensor | None) -> None:
        return None

    def compute_output_shape(self, steps_shape: Shape) -> Shape:
        batch, steps = steps_shape
        return batch, None if steps is None else steps + 1, self.classes + 1

    def call(
        self,
        steps: tf.Tensor,
        memory: tf.Tensor,
        memory_mask: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        steps = tf.clip_by_value(tf.cast(steps, tf.int32), 0, self.classes)  # Padding may be -1.
        hidden = self.embed(tf.pad(steps, [[0, 0], [1, 0]], constant_values=self.classes))
        hidden = add_positions(hidden * self.width**0.5)
        for block in self.blocks:
            hidden = block(hidden, memory, memory_mask=memory_mask, training=training)
        return self.classify(hidden)
