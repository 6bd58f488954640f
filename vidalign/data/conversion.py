"""Writes checked sources as a records folder: all of them, or nothing."""

import collections
import os
from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf
from tqdm import tqdm

from vidalign.data import records, storage
from vidalign.data.schema import Video
from vidalign.data.sources import Source
from vidalign.errors import Faults
from vidalign.formats.files import PathLike

_SHARD_BYTES = 128_000_000


def write_records(
    output: PathLike, sources: Sequence[Source], contents: records.Contents, faults: Faults
) -> records.Records:
    groups, size = collections.defaultdict(list), 0
    for source in sources:
        groups[size // _SHARD_BYTES].append(source)
        size += source.size
    tasks = [(output, index, group) for index, group in enumerate(groups.values())]
    is_new = not tf.io.gfile.exists(os.fspath(output))
    with storage.os_errors(output):
        tf.io.gfile.makedirs(os.fspath(output))
    try:
        results = [write_group(*task) for task in tqdm(tasks, "convert", disable=None, leave=False)]
        faults.messages += [message for _, messages in results for message in messages]
        faults.raise_any()
        return records.publish(output, contents, [shard for shard, _ in results])
    except BaseException:
        for index in range(len(tasks)):
            storage.remove(storage.join(output, f"{index}{storage.PARTIAL}"))
        if is_new:
            storage.remove(os.fspath(output))
        raise


def write_group(
    output: PathLike, index: int, group: Sequence[Source]
) -> tuple[dict[str, Any], list[str]]:
    """Writes one shard, and returns its entry and the faults of its videos."""
    faults = Faults()

    def videos() -> Iterator[Video]:
        for source in group:
            with faults.of(source.video.id):
                yield source.load()

    return records.write_shard(output, index, videos()), faults.messages
