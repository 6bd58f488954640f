"""What the verbs that yield segments share: go through the videos, and write each result."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tqdm import tqdm

from vidalign.errors import Faults
from vidalign.formats import files, finding, writers
from vidalign.formats.readers import read_annotation
from vidalign.formats.spelling import Spellings
from vidalign.segments import Timeline

logger = logging.getLogger(__name__)


def produce(
    inputs: Mapping[str, Path],
    work: Callable[[str], Timeline],
    output: files.PathLike | None,
    format: str,
    truth: files.PathLike | None,
    also_read: Iterable[files.PathLike | None] = (),
) -> dict[str, Timeline]:
    """A bad video stops no other: the rest are written, and then one error names every fault."""
    writers.check(format, can_write_files=output is not None)
    results, written, faults = {}, [], Faults()
    others = [Path(path) for path in (truth, *also_read) if path]
    footage = {video: _video_file(path) for video, path in inputs.items()}
    for video, path in inputs.items():
        target = writers.target(output or "", video, format, footage[video])
        if output is not None:
            beside = [other / target.name for other in others]
            files.check_not_an_input(target, [path, footage[video], *others, *beside])
    for video in tqdm(inputs, unit="video", disable=None, leave=False):
        with faults.of(video):
            results[video] = found = work(video).replace(id=video, video=footage[video])
            if output is not None:
                true = _truth(truth, found) if truth else None
                written.append(writers.save(found, output, format, true))
    if written:
        logger.info(
            "wrote %s", written[0] if len(written) == 1 else f"{len(written)} files in {output}"
        )
    faults.raise_any()
    return results


def _video_file(path: Path) -> Path | None:
    """The input itself, or the video that lies beside features or captions."""
    if path.suffix.lower() in finding.VIDEO_SUFFIXES:
        return path
    stems = path.stem, Path(path.stem).stem
    beside = (path.with_name(stem + ending) for stem in stems for ending in finding.VIDEO_SUFFIXES)
    return next(filter(Path.is_file, beside), None)


def _truth(source: files.PathLike, found: Timeline) -> Timeline:
    spelling = Spellings([segment.label for segment in found])
    truth = read_annotation(source, found.id, "labels").respelled(spelling)
    if truth.unit == "frames" and truth.duration:
        # For a picture it is enough that the labels span the video, whatever their rate.
        return truth.in_seconds(truth.duration / found.duration).timeline().replace(unit=found.unit)
    return truth.timeline(duration=found.duration)
