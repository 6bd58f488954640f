"""Picks the reader for a file of steps, labels or results."""

from pathlib import Path

from vidalign.errors import Faults, InputError
from vidalign.formats import files, native, plain
from vidalign.formats.annotation import Annotation

SUFFIXES = (".txt", ".json")


def read_annotations(
    source: files.PathLike,
    kind: str = "steps",
    videos: files.Ids = None,
    faults: Faults | None = None,
) -> dict[str, Annotation]:
    """Reads a file or a folder, by video id.

    `kind` says what a .txt file holds: "steps" or "labels". Other formats speak for themselves.
    Bad files raise one InputError that names them all or, given `faults`, are noted there.
    """
    ids, noted = files.read_ids(videos), faults or Faults()
    paths = files.list_files(source, SUFFIXES)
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
    text, video = files.read_text(path), files.file_id(path)
    if path.suffix.lower() == ".txt":
        return {video: plain.read_steps(text) if kind == "steps" else plain.read_labels(text)}
    document = files.parse_json(text)
    try:
        return {video: native.read(document)}
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("expected JSON with a list of segments") from error
