"""Users' files to sharded TFRecords."""

import dataclasses
import logging
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from vidalign.data import sources
from vidalign.data.conversion import describe, write_records
from vidalign.data.records import Records
from vidalign.data.schema import Video
from vidalign.errors import Faults, InputError
from vidalign.formats import captions, files, finding, read_annotations
from vidalign.formats import features as feature_files
from vidalign.formats.annotation import BACKGROUND_NAMES, Annotation, Spellings
from vidalign.formats.sidecar import shared_origin
from vidalign.jobs.extract import extract
from vidalign.pretrained import backbones
from vidalign.segments import Timeline

logger = logging.getLogger(__name__)


def convert(
    output: files.PathLike,
    *,
    features: files.PathLike | None = None,
    steps: files.PathLike | None = None,
    labels: files.PathLike | None = None,
    chapters: files.PathLike | None = None,
    speech: files.PathLike | None = None,
    videos: finding.Ids = None,
    fps: float | None = None,
    layout: str = "auto",
    background: Collection[str] = BACKGROUND_NAMES,
    backbone: str | None = None,
    keep_frames: bool = False,
    beam: str | None = None,
) -> Records:
    """Writes a records folder, or names every bad video and leaves the output as it was.

    `features` may be video files, which are then extracted. A video with labels but no steps
    takes its steps from the order of the labels. `beam` is as for `extract`.
    """
    for_steps = features and (steps or labels) and not (chapters or speech)
    for_chapters = chapters and (features or speech) and not (steps or labels)
    if not (for_steps or for_chapters):
        raise InputError(
            "expected --features with --steps or --labels, "
            "or else --chapters with --features or --speech"
        )
    ids, faults = finding.read_ids(videos), Faults()
    spelling = Spellings(background=background)

    def read(source: files.PathLike | None, kind: str) -> dict[str, Annotation]:
        found = read_annotations(source, kind, ids, faults) if source else {}
        return (
            found if chapters else {v: a.as_classes().respelled(spelling) for v, a in found.items()}
        )

    lists, truths, marks = read(steps, "steps"), read(labels, "labels"), read(chapters, "chapters")
    annotations = marks | truths | lists
    caption_files = captions.find(speech, annotations) if speech else {}
    prefer_videos = keep_frames or backbone is not None
    found = feature_files.find(features, prefer_videos) if features else caption_files
    if ids is None:
        # Every file needs its partner, except that `mine` keeps few videos, and that a data
        # set's one annotation file names videos that could not be had.
        sides = filter(None, (features or speech, chapters or steps or labels))
        either = {*found} if any(Path(side).is_file() for side in sides) else {*found, *annotations}
        ids = sorted(either & {*marks} if chapters else either)
    paths = _pair(ids, found, features or speech, annotations, chapters or steps or labels, faults)

    with tempfile.TemporaryDirectory(prefix="vidalign-") as scratch:
        by_id = {video: sources.Source(Video(video)) for video in paths}
        footage = {v: path for v, path in paths.items() if not feature_files.is_array(path)}
        if prefer_videos and not (features and footage == paths):
            raise InputError("--backbone and --keep_frames need video files in --features")
        if features:
            if footage:
                faults.raise_any()  # Extraction is slow, so it waits for sound lists.
                backbone = backbone or backbones.DEFAULT
                paths |= extract(
                    features, scratch, backbone=backbone, fps=fps, videos=footage, beam=beam
                )
            backbone, fps = shared_origin(paths, fps)
            by_id = sources.with_features(paths, layout, truths, faults)
        if chapters:
            spoken = _read_speech(caption_files, by_id, faults)
            planned = sources.with_chapters(by_id, marks, spoken, fps, faults)
        else:
            planned = sources.with_steps(by_id, lists, truths, fps, faults)
        if not planned:
            faults.raise_any()
        if keep_frames:
            planned = [dataclasses.replace(s, frames=footage[s.video.id]) for s in planned]
        written = write_records(output, planned, describe(planned, fps, backbone), faults, beam)
    timed = sum(Annotation(source.video.steps or ()).is_timed for source in planned)
    note = f"; {timed} have timestamps, which training will use" if timed else ""
    note += "; training will use only the labels' order, unless given --frame_labels" * bool(labels)
    logger.info("%s: %d videos%s", output, len(written), note)
    return written


def _pair(
    ids: list[str],
    paths: Mapping[str, Path],
    source: object,
    annotations: Mapping[str, Annotation],
    annotations_source: object,
    faults: Faults,
) -> dict[str, Path]:
    """The videos that have both sides."""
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


def _read_speech(
    paths: Mapping[str, Path], videos: Collection[str], faults: Faults
) -> dict[str, Timeline]:
    spoken = {}
    for video in videos:
        if video in paths:
            with faults.of(paths[video]):
                spoken[video] = captions.read_speech(paths[video])
    silent = [video for video in videos if not spoken.get(video)]
    if paths and silent:
        logger.info("%d videos count as silent, such as %s", len(silent), silent[0])
    return spoken
