"""Users' files to sharded TFRecords."""

import dataclasses
import logging
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from vidalign import limits
from vidalign.data import sources
from vidalign.data.conversion import write_records
from vidalign.data.records import Contents, Records
from vidalign.errors import Faults, InputError
from vidalign.formats import features as feature_files
from vidalign.formats import files, read_annotations
from vidalign.formats.annotation import BACKGROUND_NAMES, Annotation, Spellings
from vidalign.formats.sidecar import shared_origin
from vidalign.jobs.extract import extract
from vidalign.pretrained import backbones
from vidalign.segments import BACKGROUND

logger = logging.getLogger(__name__)


def convert(
    output: files.PathLike,
    *,
    features: files.PathLike | None = None,
    steps: files.PathLike | None = None,
    labels: files.PathLike | None = None,
    videos: files.Ids = None,
    fps: float | None = None,
    layout: str = "auto",
    background: Collection[str] = BACKGROUND_NAMES,
    backbone: str | None = None,
    keep_frames: bool = False,
) -> Records:
    """Writes a records folder, or names every bad video and leaves the output as it was.

    `features` may be video files, which are then extracted. A video with labels but no steps
    takes its steps from the order of the labels.
    """
    if features is None or (steps is None and labels is None):
        raise InputError("expected --features, with --steps or --labels")
    ids, faults = files.read_ids(videos), Faults()
    spelling = Spellings(background=background)
    lists, truths = (
        {v: a.respelled(spelling) for v, a in read_annotations(path, kind, ids, faults).items()}
        if path
        else {}
        for path, kind in ((steps, "steps"), (labels, "labels"))
    )
    found = feature_files.find(features, prefer_videos=keep_frames or backbone is not None)
    paths = _pair(found, features, truths | lists, steps or labels, ids, faults)

    with tempfile.TemporaryDirectory(prefix="vidalign-") as scratch:
        footage = {v: path for v, path in paths.items() if not feature_files.is_array(path)}
        if (keep_frames or backbone) and footage != paths:
            raise InputError("--backbone and --keep_frames need video files, not features")
        if footage:
            faults.raise_any()  # Extraction is slow, so it waits for sound lists.
            backbone = backbone or backbones.DEFAULT
            paths |= extract(features, scratch, backbone=backbone, fps=fps, videos=footage)
        backbone, fps = shared_origin(paths, fps)
        by_id = sources.with_features(paths, layout, truths, faults)
        planned = sources.with_steps(by_id, lists, truths, fps, faults)
        if keep_frames:
            planned = [dataclasses.replace(s, frames=footage[s.video.id]) for s in planned]
        written = write_records(output, planned, _contents(planned, fps, backbone), faults)
    logger.info("%s: %d videos", output, len(written))
    return written


def _pair(
    paths: Mapping[str, Path],
    source: files.PathLike,
    annotations: Mapping[str, Annotation],
    annotations_source: object,
    ids: list[str] | None,
    faults: Faults,
) -> dict[str, Path]:
    """The videos that have both sides. With no ids given, every file must find its partner."""
    if ids is None:
        ids = sorted({*paths} if Path(source).is_file() else {*paths, *annotations})
    for video in ids:
        with faults.of(video):
            if video not in paths:
                raise InputError(f"missing from {source}; --videos can leave it out")
            if video not in annotations:
                raise InputError(f"has no usable file in {annotations_source}")
    paired = {video: paths[video] for video in ids if video in paths and video in annotations}
    if not paired:
        raise InputError("\n".join(faults.messages) or "expected at least one video")
    return paired


def _contents(planned: list[sources.Source], fps: float | None, backbone: str | None) -> Contents:
    listed = [step.label for source in planned for step in source.video.steps or ()]
    listed = [label for label in listed if label != BACKGROUND]
    limits.check(len({*listed}), limits.CLASSES, "classes")
    return Contents(
        task="steps",
        videos=[source.video.id for source in planned],
        classes=[BACKGROUND, *sorted({*listed})],
        width=next((source.layout.width for source in planned if source.layout), None),
        fps=fps,
        backbone=backbone,
        frames_per_step=sum(source.rows for source in planned) / max(len(listed), 1),
    )
