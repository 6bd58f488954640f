"""Optical flow: how far each pixel moves between two pictures, by pyramidal Lucas-Kanade."""

import tensorflow as tf

_SMALLEST = 16
"""Pixels across the coarsest picture. Motion of up to about an eighth of the frame is found."""
_WINDOW = 5
"""Pixels across the patch that is taken to move as one."""
_REFINEMENTS = 2
_DAMPING = 1e-4
"""Holds a patch with no texture, whose motion cannot be seen, at rest."""


def optical_flow(before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    """Two (pairs, size, size, 1) grey pictures in [0, 1] to (pairs, size, size, 2).

    The result is in pixels: downwards, then rightwards.
    """
    size = before.shape[1]
    if size >= 2 * _SMALLEST:
        coarse = optical_flow(*(tf.nn.avg_pool2d(x, 2, 2, "SAME") for x in (before, after)))
        flow = 2 * tf.image.resize(coarse, [size, size])
    else:
        flow = tf.zeros_like(tf.concat([before, after], axis=3))
    down, right = _slopes(before)
    dd, dr, rr = tf.split(_patch_mean(tf.concat([down**2, down * right, right**2], 3)), 3, 3)
    dd, rr = dd + _DAMPING, rr + _DAMPING
    for _ in range(_REFINEMENTS):
        # Each pixel's equation is for the whole motion, since its neighbours' guesses differ.
        moved = down * flow[..., :1] + right * flow[..., 1:] + before - _warp(after, flow)
        d, r = tf.split(_patch_mean(tf.concat([down * moved, right * moved], axis=3)), 2, 3)
        flow = tf.concat([rr * d - dr * r, dd * r - dr * d], axis=3) / (dd * rr - dr**2)
    return flow


def _slopes(pictures: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    edged = tf.pad(pictures, [[0, 0], [1, 1], [1, 1], [0, 0]], "SYMMETRIC")
    down = edged[:, 2:, 1:-1] - edged[:, :-2, 1:-1]
    return down / 2, (edged[:, 1:-1, 2:] - edged[:, 1:-1, :-2]) / 2


def _patch_mean(values: tf.Tensor) -> tf.Tensor:
    return tf.nn.avg_pool2d(values, _WINDOW, 1, "SAME")


def _warp(pictures: tf.Tensor, flow: tf.Tensor) -> tf.Tensor:
    """Reads each picture at the places that the flow points to, bilinearly."""
    size = pictures.shape[1]
    line = tf.range(size, dtype=tf.float32)
    places = tf.stack(tf.meshgrid(line, line, indexing="ij"), axis=2) + flow
    y, x = tf.unstack(tf.clip_by_value(places, 0, size - 1.001), axis=3)
    top, left = tf.floor(y), tf.floor(x)
    first = tf.range(tf.shape(pictures)[0])[:, None, None] * size**2
    corner, pixels = first + tf.cast(top * size + left, tf.int32), tf.reshape(pictures, [-1])
    a, b, c, d = (tf.gather(pixels, corner + offset) for offset in (0, 1, size, size + 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return (upper + (lower - upper) * (y - top))[..., None]
