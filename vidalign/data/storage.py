"""Files wherever `tf.io.gfile` reaches."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from vidalign.errors import InputError, naming
from vidalign.formats.files import PathLike, parse_json

PARTIAL = ".partial"


def join(folder: PathLike, name: str) -> str:
    return tf.io.gfile.join(os.fspath(folder), name)


@contextlib.contextmanager
def os_errors(path: PathLike) -> Iterator[None]:
    """TensorFlow reports a full disk or a missing permission in its own way."""
    try:
        yield
    except tf.errors.OpError as error:
        raise OSError(f"{path}: {error.message.rpartition('; ')[2]}") from error


def write(path: str, content: bytes) -> None:
    """Leaves either the old file or the whole new one."""
    with os_errors(path):
        try:
            with tf.io.gfile.GFile(path + PARTIAL, "wb") as file:
                file.write(content)
            tf.io.gfile.rename(path + PARTIAL, path, overwrite=True)
        finally:
            remove(path + PARTIAL)


def read(path: str) -> bytes:
    with os_errors(path), tf.io.gfile.GFile(path, "rb") as file:
        return file.read()


def remove(path: str) -> None:
    if tf.io.gfile.isdir(path):
        tf.io.gfile.rmtree(path)
    elif tf.io.gfile.exists(path):
        tf.io.gfile.remove(path)


def write_json(path: str, document: dict[str, Any]) -> None:
    write(path, json.dumps(document, indent=1).encode())


def read_versioned(folder: PathLike, name: str, newest: int, hint: str) -> dict[str, Any]:
    """Reads the JSON file that says what a folder holds, if this release knows its format."""
    path = join(folder, name)
    if not tf.io.gfile.exists(path):
        raise InputError(f"{folder}: has no {name}; {hint}")
    with naming(path):
        document = parse_json(read(path).decode(errors="replace"))
        version = document.pop("format", None) if isinstance(document, dict) else None
        if version not in range(1, newest + 1):
            raise InputError(f"is in format {version}, but this vidalign reads up to {newest}")
    return document
