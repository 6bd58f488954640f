"""Softmax attention, with a gradient that passes over the weights half as often as autodiff's."""

from collections.abc import Callable

import tensorflow as tf

_UNSEEN = -3e4
"""Finite in half precision, so that a row that sees nothing has no NaN."""


def attend(
    query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, visible: tf.Tensor | None
) -> tf.Tensor:
    """Takes and returns (batch, heads, width, rows). `visible` fits (batch, queries, keys)."""

    @tf.custom_gradient
    def run(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def backward(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            # Softmax's gradient needs a weighted mean per query, which the small output gives.
            mean = tf.reduce_sum(upstream * output, axis=2)[..., None]
            to_scores = (tf.matmul(upstream, value, transpose_a=True) - mean) * weights
            to_query = tf.matmul(key, to_scores, transpose_b=True)
            return to_query, query @ to_scores, upstream @ weights

        scores = tf.matmul(query, key, transpose_a=True)
        if visible is not None:
            scores += tf.cast(tf.where(visible[:, None], 0.0, _UNSEEN), scores.dtype)
        weights = tf.nn.softmax(scores)
        output = tf.matmul(value, weights, transpose_b=True)
        return output, backward

    return run(query * query.shape[2] ** -0.5, key, value)
