"""Videos to feature arrays."""

from pathlib import Path

from vidalign.data.extraction import extract_file
from vidalign.data.parallel import run_all
from vidalign.errors import Faults, InputError
from vidalign.formats import files, finding
from vidalign.pretrained import backbones


def extract(
    input: files.PathLike,
    output: files.PathLike,
    *,
    backbone: str = backbones.DEFAULT,
    fps: float | None = None,
    videos: finding.Ids = None,
    beam: str | None = None,
) -> dict[str, Path]:
    """Writes `<output>/<id>.npy` for each video, skipping those that are already done.

    A broken video stops no other: the rest are written, and then one error names every fault.
    `beam` holds the options of an Apache Beam pipeline to run on, such as "--runner=...".
    """
    if fps is not None and not 0 < fps <= 1000:
        raise InputError(f"expected a frame rate above 0 and up to 1000, got {fps}")
    sources = finding.select(
        finding.find(input, finding.VIDEO_SUFFIXES), finding.read_ids(videos), input
    )
    targets = {video: Path(output, f"{video}.npy") for video in sources}
    fps = fps or backbones.shared_backbone(backbone).fps
    tasks = [(sources[video], targets[video], backbone, fps) for video in sources]
    if faults := [line for lines in run_all(_extract_one, tasks, output, beam) for line in lines]:
        raise InputError("\n".join(faults))
    return targets


def _extract_one(source: Path, target: Path, backbone: str, fps: float) -> list[str]:
    network, faults = backbones.shared_backbone(backbone), Faults()
    with faults.of(source):
        extract_file(source, target, network, fps)
    return faults.messages
