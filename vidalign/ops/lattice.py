"""The sum over all left-to-right paths through a chain of states."""

from typing import NamedTuple

import tensorflow as tf

from vidalign.ops.tracing import bucket, in_xla, traced

LOG_ZERO = float("-inf")


class Chain(NamedTuple):
    """A padded batch of state sequences. A path holds each state for one frame or more."""

    classes: tf.Tensor
    """(batch, states) int32: the class that each state emits."""
    length: tf.Tensor
    """(batch,) int32."""
    skip: tf.Tensor | None = None
    """(batch, states): the log weight of jumping over a state, -inf where it is compulsory."""


def step_chain(labels: tf.Tensor, length: tf.Tensor, blank: tf.Tensor | None) -> Chain:
    """One state per step and, given a blank class, an optional gap around each."""
    if blank is None:
        return Chain(labels, length)
    position = tf.range(2 * tf.shape(labels)[1] + 1)
    padded = tf.pad(labels, [[0, 0], [1, 1]], constant_values=-1)
    before = tf.gather(padded, position // 2, axis=1)
    after = tf.gather(padded, position // 2 + 1, axis=1)
    is_gap = position % 2 == 0
    # Only a gap tells two equal steps from one long one.
    separates = (before == after) & (position < 2 * length[:, None])
    skip = tf.where(is_gap & ~separates, 0.0, LOG_ZERO)
    return Chain(tf.where(is_gap, blank, after), 2 * length + 1, skip)


@traced
def sum_paths(
    scores: tf.Tensor, length: tf.Tensor, chain: Chain, change: tf.Tensor | None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Sums the weight of every path, and finds the share that each class holds at each frame.

    Args:
        scores: (batch, frames, classes) log weights, float32 or float64.
        length: (batch,) frames in each video. Scores past it are never read.
        chain: the states to pass through.
        change: (batch, frames) log weight of changing state between frames t-1 and t. Frames
            joined by -inf cannot differ, so they are merged into one row of the lattice.

    Returns:
        The float64 log total, (batch,), and the posteriors, shaped like `scores`. They are -inf
        and zero for a video with no path.
    """
    batch, frames, classes = tf.unstack(tf.shape(scores))
    time, video = tf.range(frames), tf.range(batch)[:, None]
    present = time < length[:, None]
    change = tf.zeros([batch, frames]) if change is None else change
    change = tf.where(time > 0, tf.cast(change, scores.dtype), 0)
    opens_row = present & (change != LOG_ZERO)
    row = tf.cumsum(tf.cast(opens_row, tf.int32), axis=1) - 1
    row_count = tf.reduce_sum(tf.cast(opens_row, tf.int32), axis=1)

    states = tf.shape(chain.classes)[1]
    if in_xla():
        # The caller's program fixes every shape, and none may depend on the data.
        rows, videos, width = frames + 1, batch, states + 1
    else:
        # The loops skip spare rows, so a few hundred of them cost less than a compilation.
        rows = bucket(tf.reduce_max(row_count) + 1, least=64, fine_from=512)
        videos, width = bucket(batch, least=1), bucket(states + 1, least=8)

    # One segment sum merges clusters, drops padding and makes the lattice time-major.
    slot = row * videos + video
    merged = tf.math.unsorted_segment_sum(scores, tf.where(present, slot, -1), rows * videos)
    change = tf.math.unsorted_segment_sum(change, tf.where(opens_row, slot, -1), rows * videos)

    # State 0 is where paths wait before the first frame.
    padding = [[0, videos - batch], [1, width - states - 1]]
    skip = None if chain.skip is None else tf.pad(chain.skip, padding, constant_values=LOG_ZERO)
    log_total, shares = _forward_backward(
        tf.reshape(merged, [rows, videos, classes]),
        tf.reshape(change, [rows, videos, 1]),
        tf.pad(row_count, padding[:1]),
        Chain(tf.pad(chain.classes, padding), tf.pad(chain.length, padding[:1]), skip),
    )
    empty_slot = rows * videos - 1
    posteriors = tf.gather(tf.reshape(shares, [-1, classes]), tf.where(present, slot, empty_slot))
    return log_total[:batch], tf.ensure_shape(posteriors, scores.shape)


@tf.function(jit_compile=True, reduce_retracing=True, autograph=False)
def _forward_backward(
    scores: tf.Tensor, change: tf.Tensor, length: tf.Tensor, chain: Chain
) -> tuple[tf.Tensor, tf.Tensor]:
    """The forward pass notes where each state's weight came from; the backward pass follows it.

    Forward weights grow with the video, so they are float64. Their differences and the shares
    made from them stay small, so all exponentials and stored values keep the scores' own type.
    """
    dtype = scores.dtype
    rows, videos, classes = tf.unstack(tf.shape(scores))
    width = tf.shape(chain.classes)[1]
    state = tf.range(width)
    real = (state >= 1) & (state <= chain.length[:, None])
    real &= (chain.classes >= 0) & (chain.classes < classes)
    state_class = tf.where(real, chain.classes, 0)
    skip = None if chain.skip is None else tf.cast(chain.skip, tf.float64)
    moves = (1,) if skip is None else (1, 2)
    last_row = tf.reduce_max(length)

    def forward(t: tf.Tensor, alpha: tf.Tensor, origins: list[tf.TensorArray]) -> tuple:
        cost = tf.cast(change[t], tf.float64)
        sources = [alpha, _shift(alpha, 1, LOG_ZERO) + cost]
        if skip is not None:
            sources.append(_shift(alpha, 2, LOG_ZERO) + cost + _shift(skip, 1, LOG_ZERO))
        total, shares = _log_sum(sources, dtype)
        emission = tf.where(real, tf.gather(scores[t], state_class, batch_dims=1), LOG_ZERO)
        running = t < length[:, None]
        total = tf.where(running, total + tf.cast(emission, tf.float64), alpha)
        alpha = tf.ensure_shape(total, alpha.shape)
        moved = [tf.where(running, share, 0) for share in shares[1:]]
        return t + 1, alpha, [a.write(t, m) for a, m in zip(origins, moved, strict=True)]

    def backward(t: tf.Tensor, share: tf.Tensor, shares: tf.TensorArray) -> tuple:
        earlier = share
        for move, origin in zip(moves, origins, strict=True):
            flow = share * origin[t]
            earlier += _shift(flow, -move, 0.0) - flow
        return t - 1, tf.ensure_shape(earlier, share.shape), shares.write(t, share)

    start = tf.where(state == 0, tf.zeros([videos, width], tf.float64), LOG_ZERO)
    _, alpha, written = tf.while_loop(
        lambda t, *_: t < last_row,
        forward,
        (0, start, [tf.TensorArray(dtype, rows) for _ in moves]),
    )
    origins = [array.stack() for array in written]

    last = chain.length[:, None]
    ending = tf.where(state == last, alpha, LOG_ZERO)
    if skip is not None:
        ending = tf.where(state == last - 1, alpha + _shift(skip, -1, LOG_ZERO), ending)
    log_total = tf.reduce_logsumexp(ending, axis=1, keepdims=True)
    share = tf.where(log_total > LOG_ZERO, tf.cast(tf.exp(ending - log_total), dtype), 0)
    _, _, shares = tf.while_loop(
        lambda t, *_: t >= 0, backward, (last_row - 1, share, tf.TensorArray(dtype, rows))
    )
    emits = tf.one_hot(state_class, classes, dtype=dtype)
    by_class = tf.einsum("tbs,bsc->tbc", shares.stack(), emits)
    return log_total[:, 0], tf.where(tf.range(rows)[:, None, None] < length[:, None], by_class, 0)


def _log_sum(terms: list[tf.Tensor], dtype: tf.DType) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """The log of summed exponentials, and each term's share of the sum."""
    top = tf.constant(tf.float64.min, tf.float64)
    for term in terms:
        top = tf.maximum(top, term)
    weights = [tf.exp(tf.cast(term - top, dtype)) for term in terms]
    total = sum(weights[1:], weights[0])
    shares = [weight / tf.maximum(total, 1) for weight in weights]
    return top + tf.cast(tf.math.log(total), tf.float64), shares


def _shift(values: tf.Tensor, by: int, fill: float) -> tf.Tensor:
    if by > 0:
        return tf.pad(values[:, :-by], [[0, 0], [by, 0]], constant_values=fill)
    return tf.pad(values[:, -by:], [[0, 0], [0, -by]], constant_values=fill)
