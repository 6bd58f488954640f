"""Picks the writer for a result."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from vidalign import drawing
from vidalign.errors import InputError, import_extra
from vidalign.formats import files
from vidalign.formats.text import (
    cue_sheets,
    descriptions,
    elan,
    label_studio,
    native,
    plain,
    tables,
)
from vidalign.segments import Timeline


class Format(NamedTuple):
    suffix: str
    write: Callable[[Timeline], str] | None = None
    """For a format that is text about the result alone."""
    needs_seconds: bool = False


FORMATS = {
    "json": Format(".json", native.write),
    "csv": Format(".csv", tables.write),
    "labels": Format(".txt", plain.write_labels),
    "youtube": Format(".txt", descriptions.write, True),
    "vtt": Format(".vtt", cue_sheets.write_vtt, True),
    "srt": Format(".srt", cue_sheets.write_srt, True),
    "ffmetadata": Format(".ffmetadata", cue_sheets.write_ffmetadata, True),
    "elan": Format(".eaf", elan.write, True),
    "labelstudio": Format(".json", label_studio.write, True),
    "svg": Format(".svg"),
    "png": Format(".png"),
    "html": Format(".html"),
    "video": Format(".mkv", needs_seconds=True),
}


def check(format: str, can_write_files: bool = True) -> Format:
    """Refuses a format that cannot be had, before any work is spent on results."""
    if format not in FORMATS:
        raise InputError(f"expected a format from {', '.join(FORMATS)}, got {format!r}")
    if FORMATS[format].write is None and not can_write_files:
        raise InputError(f"the format {format} needs --output")
    if format == "png":
        _renderer()
    return FORMATS[format]


def target(folder: files.PathLike, video: str, format: str, source: Path | None = None) -> Path:
    """`source` is the video file, whose container a copy keeps unless it cannot hold chapters."""
    suffix = check(format).suffix
    if Path(video).name != video:
        raise InputError(f"the id {video!r} cannot be a file name")
    if format == "video" and source is not None and source.suffix.lower() != ".avi":
        suffix = source.suffix
    return Path(folder, video + suffix)


def to_text(timeline: Timeline, format: str) -> str:
    write = check(format, can_write_files=False).write
    assert write is not None
    _check_unit(timeline, format)
    return write(timeline)


def save(
    timeline: Timeline, folder: files.PathLike, format: str = "json", truth: Timeline | None = None
) -> Path:
    """Writes `<folder>/<id>` with the format's ending, and returns it. Pictures show the truth."""
    path = target(folder, timeline.id or "video", format, timeline.video)
    files.check_not_an_input(path, [timeline.video])
    rows = {timeline.id: timeline} | ({} if truth is None else {"truth": truth})
    _check_unit(timeline, format)
    if FORMATS[format].write is not None:
        files.write_text(path, to_text(timeline, format))
    elif format == "svg":
        files.write_text(path, drawing.svg(rows))
    elif format == "png":
        with files.replacing(path) as partial:
            picture = _renderer().svg_to_bytes(svg_string=drawing.svg(rows), zoom=2)
            partial.write_bytes(bytes(picture))
    elif format == "html":
        from vidalign.formats.pages import review

        files.write_text(path, review.page(timeline, truth, path.parent))
    else:
        from vidalign.formats.media import remux

        remux.copy_with_chapters(timeline, path)
    return path


def _renderer() -> ModuleType:
    return import_extra("resvg_py", "png", "a PNG timeline")


def _check_unit(timeline: Timeline, format: str) -> None:
    if FORMATS[format].needs_seconds and timeline.unit != "seconds":
        raise InputError(f"the format {format} needs times in seconds; pass --fps")
