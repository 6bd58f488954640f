"""Batch norm over the real rows alone, with a gradient in half of autodiff's passes."""

from collections.abc import Callable

import tensorflow as tf


def batch_norm(
    rows: tf.Tensor, real: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, epsilon: float
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Takes (rows, width) and a (rows, 1) mask. Returns the result, the mean and the variance."""
    share = real / tf.maximum(tf.reduce_sum(real), 1)

    def mean_of(values: tf.Tensor) -> tf.Tensor:
        return tf.stop_gradient(tf.matmul(share, values, transpose_a=True)[0])

    mean = mean_of(rows)
    centred = tf.stop_gradient(rows - mean)
    variance = mean_of(centred * centred)
    scale = tf.math.rsqrt(variance + epsilon)

    @tf.custom_gradient
    def run(_: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def backward(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            to_beta = tf.reduce_sum(upstream, axis=0)
            to_gamma = tf.reduce_sum(upstream * centred, axis=0) * scale
            through_statistics = share * (centred * (to_gamma * scale) + to_beta)
            return (upstream - through_statistics) * (gamma * scale), to_gamma, to_beta

        return centred * (gamma * scale) + beta, backward

    return run(rows, tf.convert_to_tensor(gamma), tf.convert_to_tensor(beta)), mean, variance
