"""From videos to padded batches, through a cache on disk.

A model prepares each video once: pooling, clustering or embedding it. With one file per video,
any batch can be read directly, so a resumed job carries on mid-epoch, each worker reads only its
share, and memory holds a few batches however large the data set is.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from vidalign.data import storage

Example = dict[str, Any]
"""One prepared video, as NumPy values. Its "length" counts its rows."""
Batch = dict[str, tf.Tensor]

_LENGTH_JITTER = 0.25
"""Videos whose log lengths differ by about this much still meet in a batch."""


@dataclasses.dataclass(frozen=True)
class Examples:
    paths: np.ndarray
    lengths: np.ndarray
    specs: dict[str, tf.TensorSpec]

    @classmethod
    def cache(cls, examples: Iterable[Example], folder: str) -> "Examples":
        return cls._written(examples, (storage.join(folder, str(i)) for i in itertools.count()))

    def rewritten(self, examples: Iterable[Example]) -> "Examples":
        """The same videos, in the same order, with other values. This object is then stale."""
        return self._written(examples, self.paths)

    @classmethod
    def _written(cls, examples: Iterable[Example], targets: Iterable[str]) -> "Examples":
        paths, lengths = [], []
        specs: dict[str, tf.TensorSpec] = {}
        for path, example in zip(targets, examples, strict=False):
            tensors = {key: tf.convert_to_tensor(value) for key, value in example.items()}
            for key, tensor in tensors.items():
                spec = tf.TensorSpec.from_tensor(tensor)
                specs[key] = spec.most_specific_common_supertype([specs.get(key, spec)])
            packed = [tf.io.serialize_tensor(tensors[key]) for key in specs]
            paths.append(path)
            lengths.append(int(example["length"]))
            with storage.os_errors(path):
                tf.io.write_file(path, tf.io.serialize_tensor(packed))
        return cls(np.array(paths), np.array(lengths), specs)

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Example]:
        return tf.data.Dataset.from_tensor_slices(self.paths).map(self._read).as_numpy_iterator()

    def subset(self, indices: np.ndarray) -> "Examples":
        return Examples(self.paths[indices], self.lengths[indices], self.specs)

    def epoch(self, batch_size: int, seed: int, number: int) -> np.ndarray:
        """(batches, batch_size) indices, with similar lengths together. -1 fills the last."""
        random = np.random.default_rng([seed, number])
        order = np.argsort(np.log(self.lengths) + random.normal(0, _LENGTH_JITTER, len(self)))
        spare = -len(order) % batch_size
        order = np.insert(order, random.integers(len(order) + 1, size=spare), -1)
        batches = order.reshape(-1, batch_size)
        return random.permutation(batches)

    def batches(self, plan: Iterable[np.ndarray], batch_size: int) -> tf.data.Dataset:
        """Reads the planned indices. "index" names each video, and "weight" is 0 for a filler."""
        shortest = int(self.lengths.argmin())

        def read(index: tf.Tensor) -> Batch:
            example = self._read(tf.gather(self.paths, tf.where(index < 0, shortest, index)))
            return {**example, "index": index, "weight": tf.cast(index >= 0, tf.float32)}

        rows = tf.data.Dataset.from_generator(
            lambda: plan, output_signature=tf.TensorSpec([None], tf.int32)
        )
        videos = rows.unbatch().map(read, num_parallel_calls=2, deterministic=True)
        return videos.padded_batch(batch_size, drop_remainder=True).prefetch(2)

    def _read(self, path: tf.Tensor) -> Batch:
        packed = tf.io.parse_tensor(tf.io.read_file(path), tf.string)
        return {
            key: tf.ensure_shape(tf.io.parse_tensor(packed[i], spec.dtype), spec.shape)
            for i, (key, spec) in enumerate(self.specs.items())
        }
