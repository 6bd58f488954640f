"""Softmax attention, which passes over its large table of weights as seldom as it can."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

_UNSEEN = -3e4
"""Finite in half precision, so that a row that sees nothing has no NaN."""


def attend(
    query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, real: tf.Tensor | None, causal: bool = False
) -> tf.Tensor:
    """Takes and returns (batch, heads, width, rows). `real` is a (batch, keys) mask."""
    offset = 0 if real is None else tf.where(tf.cast(real, tf.bool), 0.0, _UNSEEN)[:, None, None]

    @tf.custom_gradient
    def run(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def backward(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            # Softmax's gradient needs a weighted mean per query, which the small output gives.
            mean = tf.reduce_sum(upstream * output, axis=2, keepdims=True)
            to_scores = _products(upstream, -mean, value, 1) * weights
            to_query = tf.matmul(key, to_scores, transpose_b=True)
            return to_query, query @ to_scores, upstream @ weights

        scores = _products(query, 1, key, offset)
        if causal:
            time = tf.range(tf.shape(key)[3])
            scores += tf.cast(tf.where(time <= time[:, None], 0.0, _UNSEEN), scores.dtype)
        weights = tf.nn.softmax(scores)
        output = tf.matmul(value, weights, transpose_b=True)
        return output, backward

    return run(query * query.shape[2] ** -0.5, key, value)


def _products(left: tf.Tensor, left_extra: Any, right: tf.Tensor, right_extra: Any) -> tf.Tensor:
    """Of all pairs of rows. One more channel on each side adds a term without another pass."""
    sides = (
        tf.concat([side, tf.zeros_like(side[:, :, :1]) + tf.cast(extra, side.dtype)], axis=2)
        for side, extra in ((left, left_extra), (right, right_extra))
    )
    return tf.matmul(*sides, transpose_a=True)
