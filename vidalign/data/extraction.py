"""Video files to their feature rows."""

import concurrent.futures
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf

from vidalign.data.parallel import run_all
from vidalign.errors import Faults, InputError
from vidalign.formats import files
from vidalign.formats.media.container import probe
from vidalign.formats.media.frames import read_frames
from vidalign.formats.sidecar import SUFFIX, Sidecar
from vidalign.pretrained.backbones import Backbone, shared_backbone

_FRAMES_PER_BATCH = 32


def read_clips(path: Path, backbone: Backbone, fps: float) -> Iterator[np.ndarray]:
    """Batches of clips for the backbone. The first and last frames fill in past the video."""
    clip, lead = backbone.clip, backbone.lead
    frames, before = read_frames(path, fps * clip, backbone.size), None
    while batch := list(itertools.islice(frames, max(_FRAMES_PER_BATCH // clip, 1) * clip)):
        batch = (before or batch[:1] * lead) + batch + batch[-1:] * (-len(batch) % clip)
        before = batch[len(batch) - lead :]
        yield np.array([batch[i : i + lead + clip] for i in range(0, len(batch) - lead, clip)])


def features_of(batches: Iterable[np.ndarray], backbone: Backbone) -> np.ndarray:
    """Runs the network on one batch while another thread decodes the next."""
    rows, source = [], iter(batches)
    with concurrent.futures.ThreadPoolExecutor(1) as decoder:
        pending = decoder.submit(next, source, None)
        while (clips := pending.result()) is not None:
            pending = decoder.submit(next, source, None)
            rows.append(backbone.features(clips).numpy())
    return np.concatenate(rows)


def video_features(path: Path, backbone: Backbone, fps: float) -> np.ndarray:
    return features_of(read_clips(path, backbone, fps), backbone)


def extract_all(
    videos: Mapping[str, Path],
    output: files.PathLike,
    backbone: str,
    fps: float | None,
    beam: str | None,
) -> dict[str, Path]:
    """Writes each video's array in `output`, and then names every fault in one error."""
    if fps is not None and not 0 < fps <= 1000:
        raise InputError(f"expected a frame rate above 0 and up to 1000, got {fps}")
    targets = {video: Path(output, f"{video}.npy") for video in videos}
    fps = fps or shared_backbone(backbone).fps
    tasks = [(videos[video], targets[video], backbone, fps) for video in videos]
    if faults := [line for lines in run_all(_faults_of, tasks, output, beam) for line in lines]:
        raise InputError("\n".join(faults))
    return targets


def _faults_of(source: Path, target: Path, backbone: str, fps: float) -> list[str]:
    network, faults = shared_backbone(backbone), Faults()
    with faults.of(source):
        _extract_file(source, target, network, fps)
    return faults.messages


def _extract_file(source: Path, target: Path, backbone: Backbone, fps: float) -> None:
    """Writes the features and their sidecar, unless both are there and up to date."""
    status, facts = source.stat(), probe(source)
    note = Sidecar(backbone.label, fps, facts.frame_rate, [status.st_size, status.st_mtime_ns])
    if Sidecar.read(target) == note:
        return
    if target.exists() and not target.with_suffix(SUFFIX).exists():
        raise InputError(f"{target} was not made by extract; move it, or choose another output")
    features = video_features(source, backbone, fps)
    with files.replacing(target) as partial:
        np.save(partial, features)
        # In this order, a kill at any point leaves no array under the wrong note.
        target.unlink(missing_ok=True)
        note.write(target)


def compress(batches: Iterable[np.ndarray]) -> list[bytes]:
    """Every frame as a JPEG, for records that the backbone will be trained on."""
    frames = (frame for clips in batches for clip in clips for frame in clip)
    return [tf.io.encode_jpeg(frame, quality=95).numpy() for frame in frames]


def decompress(frames: tf.Tensor, backbone: Backbone) -> tf.Tensor:
    """JPEG strings back to (rows, clip, size, size, 3)."""
    shape = [backbone.size, backbone.size, 3]
    pixels = tf.map_fn(
        lambda jpeg: tf.io.decode_jpeg(jpeg, 3), frames, fn_output_signature=tf.uint8
    )
    return tf.reshape(pixels, [-1, backbone.clip, *shape])
