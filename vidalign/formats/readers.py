"""Picks the reader for a file of steps, labels or results."""

import re
from pathlib import Path

from vidalign.errors import Faults, InputError
from vidalign.formats import descriptions, files, native, plain
from vidalign.formats.annotation import Annotation
from vidalign.formats.times import CLOCK
from vidalign.segments import Step

SUFFIXES = (".txt", ".json")


def read_annotations(
    source: files.PathLike,
    kind: str = "steps",
    videos: files.Ids = None,
    faults: Faults | None = None,
) -> dict[str, Annotation]:
    """Reads a file or a folder, by video id.

    `kind` says what a .txt file holds: "steps", "labels" (or chapters, if it looks so) or
    "chapters", for which a video file's own marks serve too. Other formats speak for themselves.
    Bad files raise one InputError that names them all or, given `faults`, are noted there.
    """
    ids, noted = files.read_ids(videos), faults or Faults()
    paths = files.list_files(source, SUFFIXES + files.VIDEO_SUFFIXES * (kind == "chapters"))
    written = {files.file_id(path) for path in paths if path.suffix.lower() in SUFFIXES}
    paths = [p for p in paths if p.suffix.lower() in SUFFIXES or files.file_id(p) not in written]
    wanted = {*(ids or ())}
    if wanted and wanted <= {*map(files.file_id, paths)}:
        paths = [path for path in paths if files.file_id(path) in wanted]
    entries = []
    for path in paths:
        with noted.of(path):
            entries += [(video, path, found) for video, found in _read(path, kind).items()]
    if faults is None:
        noted.raise_any()
    return files.by_id(entries)


def read_annotation(source: files.PathLike, video: str, kind: str = "steps") -> Annotation:
    """One video's annotation. A file that holds only one serves whatever its name."""
    found = read_annotations(source, kind, [video])
    if len(found) == 1 and Path(source).is_file():
        return next(iter(found.values()))
    return files.select(found, [video], source)[video]


def _read(path: Path, kind: str) -> dict[str, Annotation]:
    if path.suffix.lower() in files.VIDEO_SUFFIXES:
        return {files.file_id(path): _marks(path)}
    text, video = files.read_text(path), files.file_id(path)
    if path.suffix.lower() == ".txt":
        if kind == "steps":
            return {video: plain.read_steps(text)}
        is_chapters = kind == "chapters" or re.search(CLOCK, text[:100_000])
        return {video: descriptions.read(text) if is_chapters else plain.read_labels(text)}
    document = files.parse_json(text)
    try:
        return {video: native.read(document)}
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("expected JSON with a list of segments") from error


def _marks(path: Path) -> Annotation:
    from vidalign.formats import video  # PyAV is slow to load, and rarely needed.

    steps = [Step(title, start) for start, title in video.read_chapter_marks(path)]
    if not steps:
        raise InputError("has no chapter marks")
    return Annotation(steps, "seconds", video.probe(path).duration)
