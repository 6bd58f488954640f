"""What the verbs that yield segments share: go through the videos, and write each result."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tqdm import tqdm

from vidalign.errors import Faults
from vidalign.formats import files, writers
from vidalign.segments import Timeline


def produce(
    inputs: Mapping[str, Path],
    work: Callable[[str], Timeline],
    output: files.PathLike | None,
    format: str,
    also_read: Iterable[files.PathLike | None] = (),
) -> dict[str, Timeline]:
    """A bad video stops no other: the rest are written, and then one error names every fault."""
    results, faults, others = {}, Faults(), [Path(path) for path in also_read if path]
    for video, path in inputs.items():
        target = writers.target(output or "", video, format)
        if output is not None:
            beside = [other / target.name for other in others]
            files.check_not_an_input(target, [path, *others, *beside])
    for video in tqdm(inputs, unit="video", disable=None, leave=False):
        with faults.of(video):
            results[video] = work(video).replace(id=video)
            if output is not None:
                writers.save(results[video], output, format)
    faults.raise_any()
    return results
