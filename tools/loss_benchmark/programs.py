"""The TensorFlow contenders. Each maps a case's inputs to the loss and its gradient."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

import vidalign
from tools.loss_benchmark.cases import CASES, Case

Program = Callable[..., tuple[tf.Tensor, tf.Tensor]]


def _with_gradient(loss_of: Callable[..., tf.Tensor]) -> Program:
    def program(labels: tf.Tensor, logits: tf.Tensor, *rest: tf.Tensor) -> tuple:
        with tf.GradientTape() as tape:
            tape.watch(logits)
            loss = loss_of(labels, logits, *rest)
        return loss, tape.gradient(loss, logits)

    return program


def over_steps(labels: tf.Tensor, logits: tf.Tensor, *rest: tf.Tensor) -> tuple:
    """The per-frame lattice as one cumulative log-sum-exp per step, for unpadded batches.

    It takes N sequential stages rather than T, which may suit a GPU.
    """
    log_probs = tf.nn.log_softmax(logits)
    emitted = tf.cast(
        tf.gather(tf.transpose(log_probs, [0, 2, 1]), labels, batch_dims=1), "float64"
    )
    emitted = tf.transpose(emitted, [1, 0, 2])
    both_ways = tf.concat([emitted, emitted[::-1, :, ::-1]], axis=1)

    def next_step(before: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        totals = tf.cumsum(scores, axis=1)
        alpha = totals + tf.math.cumulative_logsumexp(before[:, :-1] - totals + scores, axis=1)
        return tf.pad(alpha, [[0, 0], [1, 0]], constant_values=-1e30)

    start = tf.pad(tf.zeros_like(both_ways[0]) - 1e30, [[0, 0], [1, 0]])
    alpha, beta = tf.split(tf.scan(next_step, both_ways, start)[:, :, 1:], 2, axis=1)
    total = alpha[-1, :, -1]
    shares = tf.cast(tf.exp(alpha + beta[::-1, :, ::-1] - emitted - total[:, None]), tf.float32)
    posteriors = tf.einsum("nbt,bnc->btc", shares, tf.one_hot(labels, logits.shape[2]))
    return tf.cast(-total, tf.float32), tf.exp(log_probs) - posteriors


def _floor(labels: tf.Tensor, logits: tf.Tensor, *rest: tf.Tensor) -> tf.Tensor:
    targets = tf.broadcast_to(labels[:, :1], logits.shape[:2])
    return tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits), axis=1)


def _sparse_ctc(labels: tf.Tensor, logits: tf.Tensor, *rest: tf.Tensor) -> tf.Tensor:
    return tf.nn.ctc_loss(tf.sparse.from_dense(labels), logits, None, rest[1], False, blank_index=0)


COMPILABLE: dict[str, Program] = {
    "clusters": _with_gradient(lambda *x: vidalign.reduced_ctc_loss(*x[:4], similarity=x[4])),
    "frames": _with_gradient(lambda *x: vidalign.reduced_ctc_loss(*x[:4])),
    "blank": _with_gradient(lambda *x: vidalign.reduced_ctc_loss(*x[:4], blank_index=0)),
    "over_steps": over_steps,
    "floor": _with_gradient(_floor),
}
PEERS: dict[str, Program] = {
    "tf_dense": _with_gradient(lambda *x: tf.nn.ctc_loss(*x[:4], False, blank_index=0)),
    "tf_sparse": _with_gradient(_sparse_ctc),
}


def calls(case: Case) -> dict[str, Callable[[], object]]:
    inputs = [tf.constant(array) for array in case.inputs()]
    programs = {name: tf.function(p, autograph=False) for name, p in (COMPILABLE | PEERS).items()}
    if case.steps > 100:  # It is quadratic in the steps, and takes minutes a call.
        del programs["tf_dense"]
    programs["clusters_eager"] = COMPILABLE["clusters"]

    on_gpu = bool(tf.config.list_physical_devices("GPU"))

    def call(program: Program) -> None:
        program(*inputs)
        if on_gpu:
            tf.test.experimental.sync_devices()

    return {name: functools.partial(call, program) for name, program in programs.items()}


def export(folder: Path) -> None:
    """Writes each compiled program as StableHLO, with a sample of its results to check against."""
    folder.mkdir(parents=True, exist_ok=True)
    for case in CASES:
        inputs = [tf.constant(array) for array in case.inputs()]
        for name, program in COMPILABLE.items():
            compiled = tf.function(program, jit_compile=True, autograph=False)
            text = compiled.experimental_get_compiler_ir(*inputs)(stage="stablehlo")
            (folder / f"{name}-{case.name}.mlir").write_text(text)
            loss, gradient = compiled(*inputs)
            np.savez(folder / f"{name}-{case.name}.npz", loss=loss, gradient=gradient[0, ::50])
