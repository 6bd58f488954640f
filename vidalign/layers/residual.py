"""The parts that the video backbones share. Clips are (batch, time, height, width, channels)."""

import itertools
import math
from collections.abc import Sequence

import keras
import tensorflow as tf

from vidalign.layers.base import Composite, Shape, zero_padding

BLOCKS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
"""In each of the four stages, by depth."""

TemporalKernels = Sequence[int | Sequence[int]]
"""Frames spanned in the stem and in each stage. A stage's list repeats over its blocks."""


def _as_images(clips: tf.Tensor) -> tf.Tensor:
    return _regroup(clips, [-1], 2)


def _regroup(values: tf.Tensor, leading: list, drop: int) -> tf.Tensor:
    """Replaces the first `drop` axes, and keeps the sizes that are known."""
    rest = [size or tf.shape(values)[axis] for axis, size in enumerate(values.shape)][drop:]
    return tf.reshape(values, [*leading, *rest])


def _as_clips(images: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    return _regroup(images, tf.unstack(tf.shape(like)[:2]), 1)


class VideoNetwork(Composite):
    """Maps (batch, time, height, width, 3) to (batch, time / time_stride, width)."""

    time_stride: int
    width: int

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, time = input_shape[:2]
        return batch, time and time // self.time_stride, self.width


class ConvNorm(Composite):
    """A convolution, padded as PyTorch pads it, and batch norm."""

    def __init__(
        self,
        channels: int,
        filters: int,
        span: int = 1,
        size: int = 1,
        stride: int = 1,
        time_stride: int = 1,
        groups: int = 1,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.span, self.size, self.strides = span, size, (time_stride, stride, stride)
        self.sizes = channels // groups, filters
        self.norm = keras.layers.BatchNormalization(
            momentum=0.9, epsilon=1e-5, **self.child("norm")
        )

    def build(self, input_shape: object = None) -> None:
        shape = (self.span, self.size, self.size, *self.sizes)
        self.kernel = self.add_weight(shape, "he_normal", name="kernel")
        self.norm.build((None, None, None, None, self.sizes[1]))

    def call(
        self, clips: tf.Tensor, real: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        norm = self.norm
        if training and norm.trainable:
            real_out = None if real is None else real[:, :: self.strides[0], None, None]
            return norm(self._convolve(clips, self.kernel, real), mask=real_out, training=True)
        # Folding the norm into the kernel saves a pass over the activations.
        gamma, beta, mean, variance = (tf.cast(w, self.compute_dtype) for w in norm.weights)
        scale = gamma * tf.math.rsqrt(variance + norm.epsilon)
        return self._convolve(clips, self.kernel * scale, real, beta - mean * scale)

    def _convolve(
        self,
        clips: tf.Tensor,
        kernel: tf.Tensor,
        real: tf.Tensor | None,
        bias: tf.Tensor | None = None,
    ) -> tf.Tensor:
        margins = [[length // 2] * 2 for length in (self.span, self.size, self.size)]
        per_frame = self.span == self.strides[0] == 1  # Conv2D is far faster than Conv3D.
        values = _as_images(clips) if per_frame else zero_padding(clips, real)
        strides, padding = self.strides[per_frame:], "same"
        if max(strides) > 1:
            values, padding = tf.pad(values, [[0, 0], *margins[per_frame:], [0, 0]]), "valid"
        values = keras.ops.conv(values, kernel[0] if per_frame else kernel, strides, padding)
        values = values if bias is None else tf.nn.bias_add(values, bias)
        return _as_clips(values, clips) if per_frame else values


class ResidualBlock(Composite):
    """A basic or a bottleneck block. Only its first convolution spans time."""

    def __init__(
        self,
        channels: int,
        inner: int | None,
        filters: int,
        span: int,
        stride: int,
        groups: int,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        plan: list[tuple[int, ...]] = [
            (channels, filters, span, 3, stride),
            (filters, filters, 1, 3),
        ]
        if inner is not None:
            middle = inner, inner, 1, 3, stride, 1, math.gcd(groups, inner)
            plan = [(channels, inner, span), middle, (inner, filters)]
        self.units = [ConvNorm(*sizes, **self.child(f"unit_{i}")) for i, sizes in enumerate(plan)]
        self.shortcut = None
        if channels != filters or stride > 1:
            self.shortcut = ConvNorm(channels, filters, stride=stride, **self.child("shortcut"))

    def build(self, input_shape: object = None) -> None:
        for unit in filter(None, [*self.units, self.shortcut]):
            unit.build()

    def call(
        self, clips: tf.Tensor, real: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        hidden = self.units[0](clips, real, training=training)
        for unit in self.units[1:]:
            hidden = unit(tf.nn.relu(hidden), real, training=training)
        shortcut = clips if self.shortcut is None else self.shortcut(clips, real, training=training)
        return tf.nn.relu(hidden + shortcut)


class Pathway(Composite):
    """A stem and four stages, to be run one by one. `joined` channels enter before each stage."""

    def __init__(
        self,
        depth: int,
        temporal_kernels: TemporalKernels,
        width: int,
        inner_width: int,
        groups: int,
        joined: Sequence[int] = (0, 0, 0, 0),
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        if depth not in BLOCKS or len(temporal_kernels) != 5:
            raise ValueError(f"expected a depth from {[*BLOCKS]} and five temporal kernels")
        stem, *spans = ([k] if isinstance(k, int) else list(k) for k in temporal_kernels)
        self.stem = ConvNorm(3, width, stem[0], 7, 2, **self.child("stem"))
        self.stages: list[list[ResidualBlock]] = []
        self.widths = pathway_widths(depth, width)
        for stage, count in enumerate(BLOCKS[depth]):
            channels, filters = self.widths[stage] + joined[stage], self.widths[stage + 1]
            inner = inner_width << stage if depth >= 50 else None
            blocks = [
                ResidualBlock(
                    filters if i else channels,
                    inner,
                    filters,
                    span,
                    2 if stage and not i else 1,
                    groups,
                    **self.child(f"block_{stage}_{i}"),
                )
                for i, span in zip(range(count), itertools.cycle(spans[stage]))
            ]
            self.stages.append(blocks)

    def build(self, input_shape: object = None) -> None:
        for layer in (self.stem, *itertools.chain(*self.stages)):
            layer.build()

    def call(
        self, clips: tf.Tensor, real: tf.Tensor | None = None, *, level: int, training: bool = False
    ) -> tf.Tensor:
        """Level 0 is the stem, and 1 to 4 are the stages."""
        if level == 0:
            images = _as_images(self.stem(zero_padding(clips, real), real, training=training))
            # After the ReLU nothing is below the zeros that pad the pool.
            images = tf.pad(tf.nn.relu(images), [[0, 0], [1, 1], [1, 1], [0, 0]])
            return _as_clips(tf.nn.max_pool2d(images, 3, 2, "VALID"), clips)
        for block in self.stages[level - 1]:
            clips = block(clips, real, training=training)
        return clips


def pathway_widths(depth: int, width: int) -> list[int]:
    """Channels out of the stem and of each stage."""
    return [width, *((4 if depth >= 50 else 1) * width << stage for stage in range(4))]
