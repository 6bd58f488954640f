"""Finds each video's file, by its id."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from vidalign.errors import InputError, naming
from vidalign.formats.files import PathLike, parse_json, read_text

Ids = PathLike | Iterable[str] | None
"""A file of ids, the ids themselves, or None for all."""

T = TypeVar("T")

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v")
_LISTED_SUFFIXES = (".txt", ".npy", ".json", ".xml", ".csv", ".srt", ".vtt", *VIDEO_SUFFIXES)
_NOTES = (".info.json", ".extract.json")


def file_id(path: Path) -> str:
    # macOS stores accents in file names apart from their letters.
    stem = path.stem.removesuffix(".avi") if path.suffix == ".labels" else path.stem
    return unicodedata.normalize("NFC", stem)


def listed_id(entry: str) -> str:
    """The id in a list's line or a table's cell, which may be a file name or a path."""
    path = PureWindowsPath(entry)  # It splits at either slash.
    return path.stem if path.suffix.lower() in _LISTED_SUFFIXES else path.name


def list_files(source: PathLike, suffixes: Collection[str]) -> list[Path]:
    """The file itself, or the files with these endings in a folder, hidden ones left out.

    A folder that has none is searched one level down, since data sets often sort by activity.
    """
    path = Path(source)
    if path.is_file():
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: expected a file ending in {' or '.join(suffixes)}")
        return [path]
    if not path.is_dir():
        raise InputError(f"{source}: no such file or folder")

    def matching(pattern: str) -> list[Path]:
        named = (p for p in path.glob(pattern) if p.suffix.lower() in suffixes and p.is_file())
        return [p for p in named if not p.name.endswith(_NOTES) and p.parent.name != "__MACOSX"]

    found = matching("[!.]*") or matching("[!.]*/[!.]*")
    if not found:
        raise InputError(f"{path}: holds no file ending in {' or '.join(suffixes)}")
    return sorted(found)


def by_id(entries: Iterable[tuple[str, Path, T]]) -> dict[str, T]:
    """Indexes (id, file, value) entries, and refuses two with one id."""
    values: dict[str, T] = {}
    origins: dict[str, Path] = {}
    for video, path, value in entries:
        if origins.setdefault(video, path) != path:
            raise InputError(f"{video}: {origins[video]} and {path} are both for it; keep one")
        values[video] = value
    return values


def find(source: PathLike, suffixes: Collection[str]) -> dict[str, Path]:
    return by_id((file_id(path), path, path) for path in list_files(source, suffixes))


def read_ids(videos: Ids) -> list[str] | None:
    """Ids from Python, from a list or .bundle, or from `annotations.json#training`."""
    if videos is None:
        return None
    if not isinstance(videos, str | os.PathLike):
        return list(dict.fromkeys(videos))
    database, _, subset = os.fspath(videos).rpartition(".json#")
    if database:
        ids = _subset(f"{database}.json", subset)
    else:
        lines = (line.strip() for line in read_text(videos).splitlines())
        ids = [listed_id(line) for line in lines if line and not line.startswith("#")]
    if not ids:
        raise InputError(f"{videos}: lists no video")
    return list(dict.fromkeys(ids))


def _subset(path: str, subset: str) -> list[str]:
    """YouCook2 and COIN name each video's subset in their annotation file."""
    with naming(path):
        try:
            entries = parse_json(read_text(path))["database"].items()
            return [video for video, entry in entries if entry["subset"] == subset]
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError("expected a database whose videos each have a subset") from error


def select(found: Mapping[str, T], ids: Iterable[str] | None, source: object) -> dict[str, T]:
    """The entries with these ids. Every one must be there."""
    ids = list(found if ids is None else ids)
    missing = [f"{video}: missing from {source}" for video in ids if video not in found]
    if missing:
        raise InputError("\n".join(missing))
    return {video: found[video] for video in ids}
