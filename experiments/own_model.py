"""Trains a plain Keras model on 50 Salads by `model.fit`, with and without the label prior.

python -m experiments.own_model --data=50salads
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from absl import app, flags

from vidalign import Timeline, decoding, layers, metrics
from vidalign.formats.finding import read_ids

_DATA = flags.DEFINE_string("data", None, "As for experiments.salads.", required=True)

_STRIDE = 4


def read(data: Path, split: int, part: str) -> list[tuple[np.ndarray, list[int], list[int]]]:
    """Each video's features, steps and frame labels."""
    classes, videos = (data / "mapping.txt").read_text().split()[1::2], []
    for video in read_ids(data / "splits" / f"{part}.split{split}.bundle") or ():
        features = np.load(data / f"features_split{split}" / f"{video}.npy").T[::_STRIDE]
        names = (data / "groundTruth" / f"{video}.txt").read_text().split()[::_STRIDE]
        labels = [classes.index(name) for name in names]
        steps = [run.label for run in Timeline.from_labels(labels)]
        videos.append((features.astype(np.float32), steps, labels))
    return videos


def alignment_accuracy(data: Path, split: int, label_prior: bool) -> float:
    keras.utils.set_random_seed(0)
    train, test = (read(data, split, part) for part in ("train", "test"))
    frames = np.concatenate([features for features, *_ in train])
    centre, scale = frames.mean(axis=0), frames.std(axis=0) + 1e-6
    videos = tf.data.Dataset.from_generator(
        lambda: (((features - centre) / scale, steps) for features, steps, _ in train),
        output_signature=(tf.TensorSpec([None, len(centre)]), tf.TensorSpec([None], tf.int32)),
    )
    batches = videos.cache().shuffle(len(train)).padded_batch(4, padding_values=(0.0, -1))
    inputs = keras.Input((None, len(centre)))
    encoded = layers.DilatedConvStack(dropout=0.2)(keras.layers.Masking()(inputs))
    classes = 1 + max(step for _, steps, _ in train for step in steps)
    network = keras.Model(inputs, keras.layers.Dense(classes)(encoded))
    network.compile(keras.optimizers.Adam(3e-3), layers.ReducedCTCLoss(label_prior=label_prior))
    network.fit(batches, epochs=30, shuffle=False, verbose=0)
    scores = []
    for features, steps, labels in test:
        logits = network(((features - centre) / scale)[None]).numpy()[0]
        scores.append(metrics.accuracy(labels, decoding.align(logits, steps)))
    return float(np.mean(scores))


def main(_: list[str]) -> None:
    for label_prior in (False, True):
        scores = [alignment_accuracy(Path(_DATA.value), n, label_prior) for n in range(1, 6)]
        print(f"label_prior={label_prior}: {np.mean(scores):.1f}, by split {np.round(scores, 1)}")


if __name__ == "__main__":
    app.run(main)
