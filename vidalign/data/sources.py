"""Matches each video's files with each other, before any features are read."""

import collections
import dataclasses
import logging
from collections.abc import Collection, Mapping
from pathlib import Path

from vidalign import limits
from vidalign.data.schema import Video
from vidalign.decoding.pins import step_windows
from vidalign.errors import Faults, InputError
from vidalign.formats import features as feature_files
from vidalign.formats import files, read_annotations
from vidalign.formats.annotation import Annotation, Spellings
from vidalign.segments import Step

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Source:
    """A video that is complete but for its features, and where to find those."""

    video: Video
    path: Path
    layout: feature_files.Layout
    frames: int

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def load(self) -> Video:
        features = self.layout.orient(feature_files.open_array(self.path))
        limits.check(features.size * max(2, features.itemsize), limits.RECORD_BYTES, "bytes")
        feature_files.check_finite(features)
        return dataclasses.replace(self.video, features=features)


def for_steps(
    features: files.PathLike,
    steps: files.PathLike | None,
    labels: files.PathLike | None,
    videos: files.Ids,
    fps: float | None,
    layout: str,
    background: Collection[str],
    faults: Faults,
) -> tuple[list[Source], float | None]:
    """The sound videos and their frame rate. What is wrong with the others goes in `faults`."""
    if fps is not None and not 0 < fps < 1e6:
        raise InputError(f"expected a positive frame rate, got {fps}")
    ids, spelling = files.read_ids(videos), Spellings(background=background)
    paths = files.find(features, feature_files.SUFFIXES)
    lists, truths = (
        {} if source is None else read_annotations(source, kind, ids, faults)
        for source, kind in ((steps, "steps"), (labels, "labels"))
    )
    if ids is None:
        ids = sorted({*paths} if Path(features).is_file() else {*paths, *lists, *truths})
    frames = {v: t.duration for v, t in truths.items() if t.unit == "frames" and t.duration}
    present = {video: paths[video] for video in ids if video in paths}
    if not present:
        files.select(paths, ids, features)
    shared = feature_files.Layout.infer(present, layout, frames=frames)

    sources, strides = [], {}
    for video in ids:
        with faults.of(video):
            if video not in paths:
                raise InputError(f"missing from {features}; --videos can leave it out")
            if video not in lists and video not in truths:
                raise InputError(f"has no usable file in {steps or labels}")
            rows = len(shared.orient(feature_files.open_array(paths[video])))
            listed, truth = lists.get(video), truths.get(video)
            if truth is not None:
                truth, strides[video] = truth.respelled(spelling), truth.stride(rows)
            record = _record(video, listed and listed.respelled(spelling), truth, rows, fps)
            sources.append(Source(record, paths[video], shared, rows))
    _check_strides(strides, faults)
    return sources, fps


def _record(
    video: str, listed: Annotation | None, truth: Annotation | None, rows: int, fps: float | None
) -> Video:
    timeline = None if truth is None else truth.in_rows(rows, fps).timeline(video)
    if listed is None:
        assert truth is not None
        listed = truth.untimed()
    limits.check(len(listed.steps), limits.STEPS, "steps")
    steps: list[Step] = list(listed.in_rows(rows, fps).steps)
    step_windows(steps, rows)
    return Video(video, steps=steps, truth=timeline)


def _check_strides(strides: Mapping[str, int], faults: Faults) -> None:
    """One feature row may stand for a clip of frames, but then it does so in every video."""
    for usual, _ in collections.Counter(strides.values()).most_common(1):
        if usual > 1:
            logger.info("each feature row stands for %d labelled frames", usual)
        faults.messages += [
            f"{video}: has {stride} labelled frames per feature row, where others have {usual}"
            for video, stride in strides.items()
            if stride != usual
        ]
