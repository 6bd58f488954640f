"""A records folder: TFRecord shards, and a manifest that says what they hold."""

import contextlib
import dataclasses
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from vidalign.data import schema, storage
from vidalign.errors import InputError
from vidalign.formats.files import PathLike

FORMAT = 1
MANIFEST = "records.json"


@dataclasses.dataclass(frozen=True)
class Contents:
    """What a model must know of its data. A run keeps a copy."""

    task: str
    videos: list[str]
    classes: list[str]
    """For steps: "background" first, then the rest in order of name."""
    width: int | None = None
    fps: float | None = None
    backbone: str | None = None
    frames_per_step: float | None = None
    most_frames: int = 0
    has_speech: bool = False
    chapter_law: list[float] | None = None
    """A video of m minutes tends to have a x m^b chapters. This is [a, b]."""

    def usual_chapters(self, seconds: float) -> float:
        assert self.chapter_law is not None
        return self.chapter_law[0] * (seconds / 60) ** self.chapter_law[1]


@dataclasses.dataclass(frozen=True)
class Records:
    folder: PathLike
    contents: Contents
    shards: list[dict[str, Any]]

    @classmethod
    def open(cls, folder: PathLike) -> "Records":
        manifest = storage.read_versioned(folder, MANIFEST, FORMAT, "make it with vidalign convert")
        try:
            return cls(folder, Contents(**manifest["contents"]), manifest["shards"])
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder}: {MANIFEST} is damaged; convert again") from error

    @property
    def checksums(self) -> list[int]:
        return [shard["checksum"] for shard in self.shards]

    def __len__(self) -> int:
        return len(self.contents.videos)

    def __iter__(self) -> Iterator[schema.Video]:
        """Streams the videos, one in memory at a time."""
        for shard in self.shards:
            path, count = storage.join(self.folder, shard["name"]), 0
            try:
                for record in tf.data.TFRecordDataset(path).as_numpy_iterator():
                    count += 1
                    yield schema.decode(record)
            except tf.errors.OpError:
                count = -1
            if count != shard["videos"]:
                raise InputError(f"{path}: is missing, cut short or damaged; convert again")


def write_shard(folder: PathLike, index: int, videos: Iterable[schema.Video]) -> dict[str, Any]:
    """Writes a shard under a provisional name, and returns its entry for `publish`."""
    partial = storage.join(folder, f"{index}{storage.PARTIAL}")
    ends, checksum = [0], 0
    with storage.os_errors(folder):
        with tf.io.TFRecordWriter(partial) as writer:
            for record in map(schema.encode, videos):
                writer.write(record)
                ends.append(ends[-1] + len(record) + 16)
        # TFRecord ends each record with its CRC, so there is no need to hash the data again.
        with tf.io.gfile.GFile(partial, "rb") as shard:
            for end in ends[1:]:
                shard.seek(end - 4)
                checksum = zlib.crc32(shard.read(4), checksum)
    count = len(ends) - 1
    # A name that follows the content lets old and new shards coexist until the manifest turns.
    return {"name": f"{index:05}-{checksum:08x}.tfrecord", "videos": count, "checksum": checksum}


def publish(folder: PathLike, contents: Contents, shards: Sequence[dict[str, Any]]) -> Records:
    """Makes the written shards the folder's records, in place of any that it had."""
    replaced = set()
    with contextlib.suppress(InputError):
        replaced = {shard["name"] for shard in Records.open(folder).shards}
    for index, shard in enumerate(shards):
        partial = storage.join(folder, f"{index}{storage.PARTIAL}")
        tf.io.gfile.rename(partial, storage.join(folder, shard["name"]), overwrite=True)
    manifest = {"format": FORMAT, "contents": dataclasses.asdict(contents), "shards": shards}
    storage.write_json(storage.join(folder, MANIFEST), manifest)
    for name in {*tf.io.gfile.listdir(str(folder))} & replaced - {s["name"] for s in shards}:
        storage.remove(storage.join(folder, name))
    return Records(folder, contents, list(shards))
