"""Segments videos with no steps given."""

from vidalign.formats.files import PathLike
from vidalign.formats.finding import Ids
from vidalign.jobs.results import produce
from vidalign.segments import Timeline
from vidalign.trained import load_for
from vidalign.trained.inputs import Inputs


def predict(
    model: PathLike,
    input: PathLike,
    *,
    videos: Ids = None,
    output: PathLike | None = None,
    format: str = "json",
    truth: PathLike | None = None,
    decoder: str | None = None,
    fps: float | None = None,
    layout: str = "auto",
    backbone: str | None = None,
) -> dict[str, Timeline]:
    """Returns each video's segments by id and, given an output folder, writes them there."""
    aligner = load_for("steps", model, backbone)
    inputs = Inputs(aligner.reader, input, videos, layout, fps)
    return produce(
        inputs.paths,
        lambda video: aligner.predict(inputs.read(video), decoder),
        output,
        format,
        truth,
    )
