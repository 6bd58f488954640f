"""The MT-GBD paper's video extractor (Feichtenhofer et al. 2019)."""

import tensorflow as tf

from vidalign.layers.base import Shape, serializable, zero_padding
from vidalign.layers.residual import (
    ConvNorm,
    Pathway,
    TemporalKernels,
    VideoNetwork,
    pathway_widths,
)

_FAST_CHANNEL_RATIO = 8


@serializable
class SlowFast(VideoNetwork):
    """Two ResNets: a thin one sees every frame, and a wide one sees one in `time_stride`.

    It maps (batch, time, height, width, 3) to (batch, time / time_stride, channels), where time
    is a multiple of `time_stride`. The ResNeXt arguments are those of `Res3D`.
    """

    def __init__(
        self,
        depth: int = 50,
        groups: int = 1,
        inner_width: int | None = None,
        width: int = 64,
        time_stride: int = 4,
        fusion_kernel: int = 7,
        slow_kernels: TemporalKernels = (1, 1, 1, 3, 3),
        fast_kernels: TemporalKernels = (5, 3, 3, 3, 3),
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.time_stride, inner = time_stride, inner_width or width
        thin = width // _FAST_CHANNEL_RATIO, inner // _FAST_CHANNEL_RATIO
        lateral = pathway_widths(depth, thin[0])[:4]
        joined = [2 * channels for channels in lateral]
        self.slow = Pathway(depth, slow_kernels, width, inner, groups, joined, **self.child("slow"))
        self.fast = Pathway(depth, fast_kernels, *thin, groups, **self.child("fast"))
        self.fusions = [
            ConvNorm(c, 2 * c, fusion_kernel, time_stride=time_stride, **self.child(f"fusion_{i}"))
            for i, c in enumerate(lateral)
        ]
        self.width = self.slow.widths[-1] + self.fast.widths[-1]

    def build(self, input_shape: Shape | None = None) -> None:
        for layer in (self.slow, self.fast, *self.fusions):
            layer.build()

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor | None) -> tf.Tensor | None:
        return None if previous_mask is None else previous_mask[:, :: self.time_stride]

    def call(
        self, clips: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        fast, slow, slow_mask = clips, clips[:, :: self.time_stride], self.compute_mask(clips, mask)
        for level in range(5):
            slow = self.slow(slow, slow_mask, level=level, training=training)
            fast = self.fast(fast, mask, level=level, training=training)
            if level < 4:
                lateral = tf.nn.relu(self.fusions[level](fast, mask, training=training))
                slow = tf.concat([slow, lateral], axis=4)
        slow, fast = (tf.reduce_mean(pathway, axis=[2, 3]) for pathway in (slow, fast))
        groups = [tf.shape(fast)[0], -1, self.time_stride, self.fast.widths[-1]]
        fast = tf.reduce_mean(tf.reshape(zero_padding(fast, mask), groups), axis=2)
        return zero_padding(tf.concat([slow, fast], axis=2), slow_mask)
