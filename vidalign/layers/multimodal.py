"""MT-GBD's multimodal Transformer (Eq. 7)."""

import keras
import tensorflow as tf

from vidalign.layers.base import SequenceLayer, Shape, serializable, zero_padding
from vidalign.layers.transformer import TransformerBlock


@serializable
class MultimodalTransformer(SequenceLayer):
    """Encodes video positions alone, and then together with any text tokens.

    It returns the video positions. With `positions`, each has a learned embedding (Eq. 2).
    """

    def __init__(
        self,
        width: int = 768,
        video_depth: int = 6,
        cross_depth: int = 2,
        positions: int = 96,
        dropout: float = 0.0,
        activation: str = "relu",
        **kwargs: object,
    ) -> None:
        super().__init__(width, **kwargs)
        self.project_video = keras.layers.Dense(width, **self.child("project_video"))
        self.project_text = keras.layers.Dense(width, **self.child("project_text"))
        self.embed_position = None
        if positions:
            self.embed_position = keras.layers.Embedding(positions, width, **self.child("position"))
        sizes = width, max(width // 64, 1), 4 * width, dropout, activation
        self.video_blocks, self.cross_blocks = (
            [TransformerBlock(*sizes, **self.child(f"{name}_{i}")) for i in range(depth)]
            for name, depth in (("video", video_depth), ("cross", cross_depth))
        )

    def build(self, video_shape: Shape, text_shape: Shape | None = None) -> None:
        self.project_video.build(video_shape)
        if text_shape is not None:
            self.project_text.build(text_shape)
        for layer in filter(None, [self.embed_position, *self.video_blocks, *self.cross_blocks]):
            layer.build((None, None, self.width))

    def compute_output_shape(self, video_shape: Shape) -> Shape:
        return super().compute_output_shape(video_shape)

    def call(
        self,
        video: tf.Tensor,
        text: tf.Tensor | None = None,
        video_mask: tf.Tensor | None = None,
        text_mask: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        positions, mask = tf.shape(video)[1], _or_all(video_mask, video)
        hidden = self.project_video(zero_padding(video, mask))
        if self.embed_position is not None:
            hidden += self.embed_position(tf.range(positions))
        for block in self.video_blocks:
            hidden = block(hidden, mask=mask, training=training)
        if text is not None:
            hidden = tf.concat([hidden, self.project_text(zero_padding(text, text_mask))], axis=1)
            mask = tf.concat([mask, _or_all(text_mask, text)], axis=1)
        for block in self.cross_blocks:
            hidden = block(hidden, mask=mask, training=training)
        return zero_padding(hidden, mask)[:, :positions]


def _or_all(mask: tf.Tensor | None, values: tf.Tensor) -> tf.Tensor:
    return tf.ones(tf.shape(values)[:2], tf.bool) if mask is None else tf.cast(mask, tf.bool)
