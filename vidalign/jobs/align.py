"""Times given steps."""

import logging
from pathlib import Path

from vidalign.formats import files, read_annotations
from vidalign.formats.readers import read_annotation
from vidalign.jobs.results import produce
from vidalign.segments import Timeline
from vidalign.trained import load_for
from vidalign.trained.inputs import Inputs

POOR_FIT = 0.4

logger = logging.getLogger(__name__)


def align(
    steps: files.PathLike,
    *,
    model: files.PathLike,
    input: files.PathLike,
    videos: files.Ids = None,
    output: files.PathLike | None = None,
    format: str = "json",
    fps: float | None = None,
    layout: str = "auto",
    backbone: str | None = None,
) -> dict[str, Timeline]:
    """Returns one segment per step for each video and, given an output folder, writes them."""
    aligner = load_for("steps", model, backbone)
    inputs = Inputs(aligner.reader, input, videos, layout, fps)
    if len(inputs.paths) == 1 and Path(steps).is_file():
        lists = {video: read_annotation(steps, video) for video in inputs.paths}
    else:
        lists = files.select(read_annotations(steps, videos=inputs.paths), inputs.paths, steps)

    def work(video: str) -> Timeline:
        timeline = aligner.align(inputs.read(video), lists[video])
        if timeline.fit is not None and timeline.fit < POOR_FIT:
            logger.warning("%s: the steps fit poorly (%.2f); check the list", video, timeline.fit)
        return timeline

    return produce(inputs.paths, work, output, format, [steps])
