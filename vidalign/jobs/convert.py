"""Users' files to sharded TFRecords."""

import collections
import logging
import os
from collections.abc import Collection, Iterator, Sequence

import tensorflow as tf
from tqdm import tqdm

from vidalign import limits
from vidalign.data import records, sources, storage
from vidalign.data.schema import Video
from vidalign.errors import Faults, InputError
from vidalign.formats.annotation import BACKGROUND_NAMES
from vidalign.formats.files import Ids, PathLike
from vidalign.segments import BACKGROUND

_SHARD_BYTES = 128_000_000

logger = logging.getLogger(__name__)


def convert(
    output: PathLike,
    *,
    features: PathLike | None = None,
    steps: PathLike | None = None,
    labels: PathLike | None = None,
    videos: Ids = None,
    fps: float | None = None,
    layout: str = "auto",
    background: Collection[str] = BACKGROUND_NAMES,
) -> records.Records:
    """Writes a records folder, or names every bad video and leaves the output as it was.

    Videos with labels but no steps take their steps from the order of the labels.
    """
    if features is None or (steps is None and labels is None):
        raise InputError("expected --features, with --steps or --labels")
    faults = Faults()
    planned, fps = sources.for_steps(
        features, steps, labels, videos, fps, layout, background, faults
    )
    is_new = not tf.io.gfile.exists(os.fspath(output))
    with storage.os_errors(output):
        tf.io.gfile.makedirs(os.fspath(output))
    groups = _group(planned)
    try:
        with tqdm(desc="convert", total=len(planned), disable=None, leave=False) as bar:
            shards = [
                records.write_shard(output, index, _load(group, faults, bar))
                for index, group in enumerate(groups)
            ]
        faults.raise_any()
        written = records.publish(output, _contents(planned, fps), shards)
    except BaseException:
        for index in range(len(groups)):
            storage.remove(storage.join(output, f"{index}{storage.PARTIAL}"))
        if is_new:
            storage.remove(os.fspath(output))
        raise
    logger.info("%s: %d videos in %d shards", output, len(written), len(shards))
    return written


def _group(planned: Sequence[sources.Source]) -> list[list[sources.Source]]:
    groups, size = collections.defaultdict(list), 0
    for source in planned:
        groups[size // _SHARD_BYTES].append(source)
        size += source.size
    return list(groups.values())


def _load(group: Sequence[sources.Source], faults: Faults, bar: tqdm) -> Iterator[Video]:
    for source in group:
        with faults.of(source.video.id):
            video = source.load()
            if not faults.messages:
                yield video
        bar.update()


def _contents(planned: Sequence[sources.Source], fps: float | None) -> records.Contents:
    listed = [
        s.label for source in planned for s in source.video.steps or () if s.label != BACKGROUND
    ]
    limits.check(len({*listed}), limits.CLASSES, "classes")
    return records.Contents(
        task="steps",
        videos=[source.video.id for source in planned],
        classes=[BACKGROUND, *sorted({*listed})],
        width=planned[0].layout.width,
        fps=fps,
        frames_per_step=sum(source.frames for source in planned) / max(len(listed), 1),
    )
