"""The reduced CTC paper's spatial encoder (Table 2)."""

import tensorflow as tf

from vidalign.layers.base import Shape, serializable, zero_padding
from vidalign.layers.residual import Pathway, TemporalKernels, VideoNetwork


@serializable
class Res3D(VideoNetwork):
    """A ResNet over clips: (batch, time, height, width, 3) to (batch, time, channels).

    The default kernels see one frame each, as in Table 2. (1, 1, 1, 3, 3) is the Slow network.
    `halve_time` pools pairs of frames after the first stage, as I3D does. For ResNeXt, set
    `groups`, and `inner_width`, the channels inside the first stage's bottlenecks.
    """

    def __init__(
        self,
        depth: int = 50,
        temporal_kernels: TemporalKernels = (1, 1, 1, 1, 1),
        halve_time: bool = False,
        width: int = 64,
        groups: int = 1,
        inner_width: int | None = None,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.time_stride = 1 + halve_time
        sizes = depth, temporal_kernels, width, inner_width or width, groups
        self.pathway = Pathway(*sizes, **self.child("pathway"))
        self.width = self.pathway.widths[-1]

    def build(self, input_shape: Shape | None = None) -> None:
        self.pathway.build()

    def compute_mask(self, inputs: tf.Tensor, previous_mask: tf.Tensor | None) -> tf.Tensor | None:
        stride = self.time_stride
        return None if previous_mask is None else previous_mask[:, stride - 1 :: stride]

    def call(
        self, clips: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        for level in range(5):
            clips = self.pathway(clips, mask, level=level, training=training)
            if level == 1 and self.time_stride > 1:
                clips = tf.maximum(clips[:, :-1:2], clips[:, 1::2])
                mask = self.compute_mask(clips, mask)
        return zero_padding(tf.reduce_mean(clips, axis=[2, 3]), mask)
