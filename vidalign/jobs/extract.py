"""Videos to feature arrays."""

from pathlib import Path

from tqdm import tqdm

from vidalign.data.extraction import extract_file
from vidalign.errors import Faults, InputError
from vidalign.formats import files
from vidalign.pretrained import backbones


def extract(
    input: files.PathLike,
    output: files.PathLike,
    *,
    backbone: str = backbones.DEFAULT,
    fps: float | None = None,
    videos: files.Ids = None,
) -> dict[str, Path]:
    """Writes `<output>/<id>.npy` for each video, skipping those that are already done.

    A broken video stops no other: the rest are written, and then one error names every fault.
    """
    if fps is not None and not 0 < fps <= 1000:
        raise InputError(f"expected a frame rate above 0 and up to 1000, got {fps}")
    sources = files.select(files.find(input, files.VIDEO_SUFFIXES), files.read_ids(videos), input)
    targets = {video: Path(output, f"{video}.npy") for video in sources}
    network, faults = backbones.shared_backbone(backbone), Faults()
    for video, source in tqdm(sources.items(), "extract", disable=None, leave=False):
        with faults.of(source):
            extract_file(source, targets[video], network, fps or network.fps)
    faults.raise_any()
    return targets
