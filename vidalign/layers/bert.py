"""The text tower."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable
from vidalign.layers.transformer import TransformerBlock


@serializable
class Bert(SequenceLayer):
    """BERT's encoder for single texts: (batch, tokens) ids to (batch, tokens, width)."""

    def __init__(
        self,
        vocabulary: int = 30522,
        width: int = 768,
        depth: int = 12,
        heads: int = 12,
        inner_width: int = 3072,
        positions: int = 512,
        activation: str = "gelu",
        epsilon: float = 1e-12,
        dropout: float = 0.1,
        **kwargs: object,
    ) -> None:
        super().__init__(width, **kwargs)
        self.positions = positions
        self.embed_token = keras.layers.Embedding(vocabulary, width, **self.child("token"))
        self.embed_position = keras.layers.Embedding(positions, width, **self.child("position"))
        self.norm = keras.layers.LayerNormalization(epsilon=epsilon, **self.child("norm"))
        sizes = width, heads, inner_width, dropout, activation, epsilon
        self.blocks = [TransformerBlock(*sizes, **self.child(f"block_{i}")) for i in range(depth)]

    def build(self, input_shape: Shape | None = None) -> None:
        for layer in (self.embed_token, self.embed_position, self.norm, *self.blocks):
            layer.build((None, None, self.width))

    def call(
        self, tokens: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        positions = self.embed_position(tf.range(tf.shape(tokens)[1]))
        hidden = self.norm(self.embed_token(tf.maximum(tokens, 0)) + positions)
        for block in self.blocks:
            hidden = block(hidden, mask=mask, training=training)
        return hidden
