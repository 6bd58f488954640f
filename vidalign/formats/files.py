"""Reads text, and writes files whole or not at all."""

import contextlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidalign import limits
from vidalign.errors import InputError

PathLike = str | os.PathLike[str]


def read_text(source: PathLike) -> str:
    path = Path(source)
    try:
        limits.check(path.stat().st_size, limits.TEXT_FILE_BYTES, f"bytes in {path}")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8")
    return unicodedata.normalize("NFC", text)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from error


@contextlib.contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yields a path to write to, which takes the target's place only if all goes well."""
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(target: PathLike, text: str) -> None:
    with replacing(target) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def check_not_an_input(target: Path, inputs: Iterable[PathLike | None]) -> None:
    if target.exists() and any(p and Path(p).exists() and target.samefile(p) for p in inputs):
        raise InputError(f"{target}: is an input, and would be overwritten; choose another output")
