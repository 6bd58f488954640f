"""Reduced CTC for `model.fit`. Step lists are padded with -1, and frames by a Keras mask.

Under the paper's literal loss, one class spreads over each video and the others shrink to a frame.
So both wrappers divide by a label prior, unless `label_prior` is false.
"""

from typing import Any

import keras
import tensorflow as tf

from vidalign.layers.base import Shape, serializable
from vidalign.ops.ctc import reduced_ctc_loss
from vidalign.ops.lattice import LOG_ZERO
from vidalign.ops.prior import loss_with_label_prior
from vidalign.ops.similarity import cluster_similarity


def _packed(present: tf.Tensor, *sequences: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Each video's count of entries, and the sequences with their padding moved to the end.

    Keras pads at the start unless told otherwise, and `Masking` also masks a blank frame midway.
    """
    present = tf.cast(present, tf.int32)
    order = tf.argsort(present, direction="DESCENDING", stable=True)
    return tf.reduce_sum(present, axis=1), *(tf.gather(x, order, batch_dims=1) for x in sequences)


@serializable
class ReducedCTCLoss(keras.losses.Loss):
    """For `model.compile(loss=...)`. A loss never sees the features, so it has no similarity."""

    def __init__(
        self, blank_index: int | None = None, label_prior: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.blank_index, self.label_prior = blank_index, label_prior

    def __call__(
        self, y_true: tf.Tensor, y_pred: tf.Tensor, sample_weight: tf.Tensor | None = None
    ) -> tf.Tensor:
        # Keras would apply the frame mask to the per-video losses, so move it into the logits.
        mask = getattr(y_pred, "_keras_mask", None)
        if mask is not None:
            y_pred = tf.where(mask[:, :, None], y_pred, LOG_ZERO)
        return super().__call__(y_true, y_pred, sample_weight)

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        frames, logits = _packed(tf.reduce_any(y_pred != LOG_ZERO, axis=2), y_pred)
        count, steps = _packed(y_true >= 0, y_true)
        loss = loss_with_label_prior if self.label_prior else reduced_ctc_loss
        return loss(steps, logits, count, frames, blank_index=self.blank_index)

    def get_config(self) -> dict[str, Any]:
        own = {"blank_index": self.blank_index, "label_prior": self.label_prior}
        return {**super().get_config(), **own}


@serializable
class ReducedCTC(keras.layers.Layer):
    """Adds the whole loss, with Eq. 9's clusters of `features`, and returns the logits."""

    def __init__(
        self,
        cluster_size: int = 20,
        method: str = "kmeans",
        theta: float = 0.5,
        blank_index: int | None = None,
        label_prior: bool = True,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.cluster_size, self.method = cluster_size, method
        self.theta, self.blank_index, self.label_prior = theta, blank_index, label_prior

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return logits_shape

    def call(
        self,
        logits: tf.Tensor,
        steps: tf.Tensor,
        features: tf.Tensor,
        logits_mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        real = tf.ones(tf.shape(logits)[:2]) if logits_mask is None else logits_mask
        frames, packed, features = _packed(real, logits, features)
        count, steps = _packed(steps >= 0, steps)
        needed = count if self.blank_index is None else 2 * count + 1
        similarity = cluster_similarity(
            features, frames, size=self.cluster_size, method=self.method, min_clusters=needed
        )
        loss = loss_with_label_prior if self.label_prior else reduced_ctc_loss
        losses = loss(
            steps,
            packed,
            count,
            frames,
            similarity=similarity,
            theta=self.theta,
            blank_index=self.blank_index,
        )
        self.add_loss(tf.reduce_mean(losses))
        return logits
