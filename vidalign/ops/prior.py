"""Reduced CTC with a label prior, so that no class gains from spreading over the video."""

from typing import Any

import tensorflow as tf

from vidalign.ops.ctc import reduced_ctc_loss


def loss_with_label_prior(
    labels: tf.Tensor,
    logits: tf.Tensor,
    label_length: tf.Tensor,
    logit_length: tf.Tensor,
    **weights: Any,
) -> tf.Tensor:
    """`reduced_ctc_loss`, with each probability divided by its class's mean over the video.

    The means carry no gradient. A path can weigh more than 1, so the loss falls below 0.
    """
    real = tf.sequence_mask(logit_length, tf.shape(logits)[1])[:, :, None]
    log_probs = tf.nn.log_softmax(tf.where(real, tf.cast(logits, tf.float32), 0))
    share = tf.cast(real, tf.float32)
    share /= tf.maximum(tf.reduce_sum(share, axis=1, keepdims=True), 1)
    prior = tf.reduce_sum(tf.exp(tf.stop_gradient(log_probs)) * share, axis=1, keepdims=True)
    scores = log_probs - tf.math.log(prior + 1e-6)
    loss = reduced_ctc_loss(labels, scores, label_length, logit_length, **weights)
    # That loss makes each frame's scores sum to 1, which this one must not.
    counted = real[:, :, 0] & tf.math.is_finite(loss)[:, None]
    return loss - tf.reduce_sum(tf.where(counted, tf.reduce_logsumexp(scores, axis=2), 0), axis=1)
