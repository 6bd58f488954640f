"""Records to a run folder."""

import logging
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from vidalign.data import storage
from vidalign.data.batches import Example, Examples
from vidalign.data.records import Records
from vidalign.errors import InputError, naming
from vidalign.formats.files import PathLike
from vidalign.models.base import TaskModel
from vidalign.trained import load
from vidalign.training.loop import Trainer
from vidalign.training.run import LEARNED, MODELS, Run

logger = logging.getLogger(__name__)


def train(records: PathLike, output: PathLike, **options: Any) -> Any:
    """Trains the model for the records' task, and returns it. Called again, it resumes.

    The options are the fields of the task's class in `vidalign.config`.
    """
    data, run = Records.open(records), Run(output)
    model_type = MODELS[data.contents.task]
    config = model_type.config_type.from_options(options)
    run.check_same_job(config, data)
    if run.has(LEARNED):
        logger.info("%s: is already trained", output)
        return load(output)

    keras.utils.set_random_seed(config.seed)
    model = model_type(config, data.contents)
    with tempfile.TemporaryDirectory(prefix="vidalign-") as cache:
        examples = Examples.cache(_prepare(model, data), cache)
        held_out, kept = _split(len(examples), config.validation, config.seed)
        with storage.os_errors(output):
            tf.io.gfile.makedirs(os.fspath(output))
        run.begin(config, data)
        parts = examples.subset(kept), examples.subset(held_out)
        Trainer(model, *parts, run).fit([data.contents.videos[index] for index in kept])
        run.complete(model, model.finish(*parts))
    return load(output)


def _prepare(model: TaskModel, data: Records) -> Iterator[Example]:
    for video in tqdm(data, "prepare", disable=None, leave=False):
        with naming(video.id):
            yield model.prepare(video)


def _split(videos: int, share: float, seed: int) -> list[np.ndarray]:
    held_out = max(round(videos * share), 1) if share else 0
    if held_out >= videos:
        raise InputError(f"holding out {share:.0%} of {videos} videos leaves none to train on")
    order = np.random.default_rng(seed).permutation(videos)
    return [np.sort(part) for part in np.split(order, [held_out])]
