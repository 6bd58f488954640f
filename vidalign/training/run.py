"""A run folder: settings, weights and what decoding needs. It holds data only, never code."""

import contextlib
import dataclasses
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import filelock
import keras
import numpy as np
import tensorflow as tf

from vidalign.config import Config
from vidalign.data import storage
from vidalign.data.records import Contents, Records
from vidalign.errors import InputError
from vidalign.formats.files import PathLike
from vidalign.models.base import TaskModel
from vidalign.models.chapters.chapterer import Chapterer
from vidalign.models.steps.aligner import Aligner

FORMAT = 2
MODELS: dict[str, type[TaskModel]] = {"steps": Aligner, "chapters": Chapterer}

SETTINGS, LEARNED = "run.json", "learned.json"
WEIGHTS, CHECKPOINT = "weights.npz", "checkpoint.npz"
_CACHE = ".vidalign-cache"
_EARLIER_CHECKPOINT = "checkpoint-earlier.npz"
_FIXED_IN_FORMAT_1 = {
    "steps": {"rows_per_step": 16, "reduce": False, "draft": False, "stretch": 1.0}
}
"""Settings that format 1 did not store, by task."""


@dataclasses.dataclass(frozen=True)
class Run:
    folder: PathLike
    is_chief: bool = True
    """Of several workers, only the chief writes."""

    def path(self, name: str) -> str:
        return storage.join(self.folder, name)

    def has(self, name: str) -> bool:
        return tf.io.gfile.exists(self.path(name))

    def settings(self) -> tuple[Config, Contents, list[int]]:
        """The config, the data's contents, and the checksums of the records."""
        saved = self._saved()
        try:
            contents = Contents(**saved["contents"])
            options = _FIXED_IN_FORMAT_1.get(contents.task, {}) | saved["config"]
            return MODELS[contents.task].config_type(**options), contents, saved["records"]
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.path(SETTINGS)}: is damaged") from error

    def _saved(self) -> dict[str, Any]:
        return storage.read_versioned(self.folder, SETTINGS, FORMAT, "make a run with train")

    def config_for(self, config: Config, records: Records) -> Config:
        """The settings to train with: the folder's own, if it already holds this job.

        Refuses a folder that holds another job, or anything else that could be overwritten.
        """
        if not self.has(SETTINGS):
            if any(self.has(name) for name in (WEIGHTS, CHECKPOINT, LEARNED)):
                raise InputError(f"{self.folder}: holds a model but no {SETTINGS}; choose another")
            return config
        saved, contents, checksums = self.settings()
        if (contents, checksums) != (records.contents, records.checksums):
            raise InputError(
                f"{self.folder}: was trained on other records or videos; choose another output"
            )
        changed = [
            f"--{name}={value}"
            for name, value in self._saved()["config"].items()
            if value != getattr(config, name)
        ]
        if changed:
            raise InputError(
                f"{self.folder}: was started with {' '.join(changed)}; "
                "pass the same flags to resume, or choose another output"
            )
        return saved

    def begin(self, config: Config, records: Records) -> None:
        settings = {"config": vars(config), "contents": vars(records.contents)}
        document = {"format": FORMAT, **settings, "records": records.checksums}
        if self.is_chief and not self.has(SETTINGS):
            storage.write_json(self.path(SETTINGS), document)

    @contextlib.contextmanager
    def claimed(self) -> Iterator[str]:
        """Keeps other jobs out of a local folder, and yields a scratch folder on this machine."""
        folder = os.fspath(self.folder)
        with storage.os_errors(folder):
            tf.io.gfile.makedirs(folder)
        if "://" in folder or not self.is_chief:
            with tempfile.TemporaryDirectory(prefix="vidalign-") as scratch:
                yield scratch
            return
        try:
            lock = filelock.FileLock(self.path(".lock"), timeout=0).acquire()
        except filelock.Timeout as error:
            raise InputError(f"{folder}: another job is training there") from error
        with lock:
            try:
                # Inside the run, so that what a killed job leaves is cleared by the next.
                yield self.path(_CACHE)
            finally:
                storage.remove(self.path(_CACHE))

    def log(self) -> tf.summary.SummaryWriter:
        if not self.is_chief:
            return tf.summary.create_noop_writer()
        with storage.os_errors(self.path("logs")):
            return tf.summary.create_file_writer(self.path("logs"))

    def checkpoint(self, variables: Mapping[str, keras.Variable]) -> None:
        """The one before is kept too, in case this one is damaged later."""
        if self.is_chief:
            if self.has(CHECKPOINT):
                tf.io.gfile.rename(self.path(CHECKPOINT), self.path(_EARLIER_CHECKPOINT), True)
            self.save(CHECKPOINT, variables)

    def resume(self, variables: Mapping[str, keras.Variable]) -> None:
        """Restores the newest checkpoint, if there is one."""
        for name in filter(self.has, (CHECKPOINT, _EARLIER_CHECKPOINT)):
            try:
                self.restore(name, variables)
            except InputError as error:
                raise InputError(f"{error}; delete it to resume from what came before") from error
            return

    def complete(self, model: TaskModel, learned: dict[str, Any]) -> None:
        if self.is_chief:
            self.save(WEIGHTS, {weight.path: weight for weight in model.weights})
            storage.write_json(self.path(LEARNED), {"format": FORMAT, **learned})
            for name in (CHECKPOINT, _EARLIER_CHECKPOINT):
                storage.remove(self.path(name))

    def load_model(self) -> tuple[TaskModel, dict[str, Any]]:
        config, contents, _ = self.settings()
        hint = "its training did not finish, so run the same train command again"
        learned = storage.read_versioned(self.folder, LEARNED, FORMAT, hint)
        model = MODELS[contents.task](config, contents)
        self.restore(WEIGHTS, {weight.path: weight for weight in model.weights})
        return model, learned

    def save(self, name: str, variables: Mapping[str, keras.Variable]) -> None:
        archive = io.BytesIO()
        np.savez(archive, **{key: variable.numpy() for key, variable in variables.items()})
        storage.write(self.path(name), archive.getvalue())

    def restore(self, name: str, variables: Mapping[str, keras.Variable]) -> None:
        """Sets all the variables or, if the file is damaged or holds a pickle, none of them."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(storage.read(self.path(name)))) as archive:
                values = {key: archive[key] for key in archive}
            for key, variable in variables.items():
                if values[key].shape != tuple(variable.shape):
                    raise ValueError(f"{key} has shape {values[key].shape}")
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError) as error:
            raise InputError(
                f"{self.path(name)}: is damaged, or is not this run's plain arrays ({error})"
            ) from error
        for key, variable in variables.items():
            variable.assign(values[key])
