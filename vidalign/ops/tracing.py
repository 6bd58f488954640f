"""Graph speed for eager callers."""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf


def traced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Runs as a graph when called eagerly, and inline when called from a graph.

    A nested `tf.function` would reuse one trace both inside and outside XLA.
    """
    graph = tf.function(function, reduce_retracing=True, autograph=False)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return (graph if tf.executing_eagerly() else function)(*args)

    return call
