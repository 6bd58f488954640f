"""Picks the writer for a result."""

from collections.abc import Callable
from pathlib import Path

from vidalign.errors import InputError
from vidalign.formats import files, native, plain
from vidalign.segments import Timeline

FORMATS: dict[str, tuple[str, Callable[[Timeline], str]]] = {
    "json": (".json", native.write),
    "labels": (".txt", plain.write_labels),
}


def target(folder: files.PathLike, video: str, format: str) -> Path:
    if format not in FORMATS:
        raise InputError(f"expected a format from {', '.join(FORMATS)}, got {format!r}")
    return Path(folder, video + FORMATS[format][0])


def save(timeline: Timeline, folder: files.PathLike, format: str = "json") -> Path:
    """Writes `<folder>/<id>` with the format's ending, and returns that path."""
    path = target(folder, timeline.id or "video", format)
    files.write_text(path, FORMATS[format][1](timeline))
    return path
