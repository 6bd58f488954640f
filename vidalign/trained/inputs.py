"""What a trained model is given: paths or arrays, checked against its training data."""

import dataclasses
import os

import numpy as np

from vidalign.data.records import Contents
from vidalign.errors import InputError, naming
from vidalign.formats import features, files
from vidalign.segments import Timeline


@dataclasses.dataclass(frozen=True)
class Clip:
    id: str
    features: np.ndarray
    """(frames, width)."""
    fps: float | None

    def in_own_unit(self, timeline: Timeline) -> Timeline:
        timeline = timeline.replace(id=self.id)
        return timeline.in_seconds(self.fps) if self.fps else timeline


Source = files.PathLike | np.ndarray | Clip


class Inputs:
    """The videos in a file or folder, to be read one at a time."""

    def __init__(
        self,
        source: files.PathLike,
        videos: files.Ids,
        contents: Contents,
        layout: str = "auto",
        fps: float | None = None,
    ) -> None:
        found = files.find(source, features.SUFFIXES)
        self.paths = files.select(found, files.read_ids(videos), source)
        self.layout = features.Layout.infer(self.paths, layout, contents.width)
        self.fps = fps or contents.fps
        if fps is not None and (not 0 < fps < 1e6 or contents.fps not in (None, fps)):
            raise InputError(f"expected --fps to be {contents.fps or 'positive'}, got {fps}")

    def read(self, video: str) -> Clip:
        with naming(video):
            array = self.layout.orient(features.open_array(self.paths[video]))
            features.check_finite(array)
        return Clip(video, array, self.fps)


def read_clip(source: Source, contents: Contents) -> Clip:
    if isinstance(source, Clip):
        return source
    if isinstance(source, str | os.PathLike):
        inputs = Inputs(source, None, contents)
        if len(inputs.paths) > 1:
            raise InputError(f"{source}: expected one video, got a folder of {len(inputs.paths)}")
        return inputs.read(*inputs.paths)
    assert contents.width
    array = features.Layout(contents.width, 0).orient(features.open_array(np.asarray(source)))
    features.check_finite(array)
    return Clip("video", array, contents.fps)
