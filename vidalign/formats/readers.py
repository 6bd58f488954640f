"""Picks the reader for a file of steps, labels, chapters or results."""

import re
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from vidalign.errors import Faults, InputError, naming
from vidalign.formats import files, finding
from vidalign.formats.annotation import Annotation
from vidalign.formats.spelling import tidy
from vidalign.formats.text import datasets, descriptions, elan, label_studio, native, plain, tables
from vidalign.formats.times import CLOCK
from vidalign.segments import Step

SUFFIXES = (".txt", ".json", ".csv", ".tsv", ".xml", ".eaf", ".labels", ".description")


def read_annotations(
    source: files.PathLike,
    kind: str = "steps",
    videos: finding.Ids = None,
    faults: Faults | None = None,
) -> dict[str, Annotation]:
    """Reads a file or a folder, by video id.

    Args:
        source: a file or a folder.
        kind: what plain text holds: "steps", "labels" (or chapters, if it has clock times) or
            "chapters", for which a video's own marks serve too. Other formats speak for themselves.
        videos: the ids needed. The result may hold others.
        faults: where to note bad files. Without it, one InputError names them all.
    """
    wanted, noted = {*(finding.read_ids(videos) or ())}, faults or Faults()
    paths = finding.list_files(source, SUFFIXES + finding.VIDEO_SUFFIXES * (kind == "chapters"))
    written = {finding.file_id(path) for path in paths if path.suffix.lower() in SUFFIXES}
    paths = [p for p in paths if p.suffix.lower() in SUFFIXES or finding.file_id(p) not in written]
    if wanted and wanted <= {*map(finding.file_id, paths)}:
        paths = [path for path in paths if finding.file_id(path) in wanted]
    entries = []
    for path in paths:
        with noted.of(path):
            for video, found in _read(path, kind).items():
                with naming(video if video != finding.file_id(path) else path):
                    entries.append((video, path, found.in_order().respelled(tidy)))
    if faults is None:
        noted.raise_any()
    return finding.by_id(entries)


def read_annotation(source: files.PathLike, video: str, kind: str = "steps") -> Annotation:
    """One video's annotation. A file that holds only one serves whatever its name."""
    found = read_annotations(source, kind, [video])
    if len(found) == 1 and Path(source).is_file():
        return next(iter(found.values()))
    return finding.select(found, [video], source)[video]


def with_shared_list(
    found: dict[str, Annotation], source: files.PathLike, videos: Collection[str]
) -> dict[str, Annotation]:
    """What was `found` in `source`, for these videos. A file that names no video serves all."""
    name = finding.file_id(Path(source))
    if not (Path(source).is_file() and found.keys() == {name}):
        return found
    if found[name].is_timed and len(videos) > 1:
        raise InputError(
            f"{source}: has times, which cannot hold for {len(videos)} videos; "
            "take them out, and give each timed video a file of its own name"
        )
    return dict.fromkeys(videos, found[name])


def _read(path: Path, kind: str) -> dict[str, Annotation]:
    video, suffix = finding.file_id(path), path.suffix.lower()
    if suffix in finding.VIDEO_SUFFIXES:
        return {video: _marks(path)}
    text = files.read_text(path)
    if suffix in (".csv", ".tsv"):
        return datasets.read_crosstask(text, path) or tables.read(text, video)
    try:
        if suffix == ".json":
            document = files.parse_json(text)
            if isinstance(document, list):
                return label_studio.read(document)
            is_database = "database" in document
            return (
                datasets.read_database(document) if is_database else {video: native.read(document)}
            )
        if suffix in (".xml", ".eaf"):
            root = ElementTree.fromstring(text.lstrip())
            is_elan = root.tag == "ANNOTATION_DOCUMENT"
            return {video: elan.read(root) if is_elan else datasets.read_breakfast_xml(root)}
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"is not valid XML: {error}") from error
    except (KeyError, TypeError, AttributeError, ValueError, StopIteration) as error:
        raise InputError(
            f"is not laid out as any annotation format that vidalign reads ({error!r})"
        ) from error
    # Two ranges in a row, since a recipe too may open with "1-2 eggs".
    if re.match(r"\s*1-\d+\s+\S+\s*" + (r"\n\d+-\d+\s" if kind == "steps" else r"(\n|$)"), text):
        return {video: datasets.read_breakfast_text(text)}
    if kind == "steps":
        return {video: plain.read_steps(text)}
    is_chapters = kind == "chapters" or (":" in text and re.search(CLOCK, text[:100_000]))
    return {video: descriptions.read(text) if is_chapters else plain.read_labels(text)}


def _marks(path: Path) -> Annotation:
    from vidalign.formats.media import container

    steps = [Step(title, start) for start, title in container.read_chapter_marks(path)]
    if not steps:
        raise InputError("has no chapter marks")
    return Annotation(steps, "seconds", container.probe(path).duration)
