"""Updates a model until its schedule is over."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from vidalign.data.batches import Batch, Examples
from vidalign.errors import InputError
from vidalign.models.base import TaskModel
from vidalign.training.optimizers import Optimizers
from vidalign.training.run import CHECKPOINT, Run
from vidalign.training.schedule import Schedule

_CHECKPOINT_SECONDS = 60


class Trainer:
    def __init__(self, model: TaskModel, examples: Examples, held_out: Examples, run: Run) -> None:
        self.model, self.examples, self.held_out, self.run = model, examples, held_out, run
        config = model.config
        self.batch_size = min(config.batch_size, len(examples))
        per_epoch = math.ceil(len(examples) / self.batch_size)
        enough = max(math.ceil(model.least_updates / per_epoch), model.least_epochs)
        self.schedule = Schedule(config, config.epochs or enough, per_epoch)
        self.optimizers = Optimizers(model)
        variables = [self.schedule, *model.variables, *self.optimizers.variables]
        self.state = {str(index): variable for index, variable in enumerate(variables)}

    def fit(self, names: Sequence[str]) -> None:
        """`names` are the examples' video ids."""
        schedule = self.schedule
        if self.run.has(CHECKPOINT):
            self.run.restore(CHECKPOINT, self.state)
        else:
            self.model.adapt(self.examples)
        batches = self.examples.batches(self._plan(schedule.update), self.batch_size)
        iterator, saved = iter(batches), time.monotonic()
        update = tf.function(self._update, autograph=False)
        validate = tf.function(self._validate, autograph=False, reduce_retracing=True)
        log = tf.summary.create_file_writer(self.run.path("logs"))
        with (
            log.as_default(),
            tqdm(desc="train", total=schedule.total, initial=schedule.update) as bar,
        ):
            while not schedule.is_over:
                pace = tf.constant([schedule.progress, schedule.learning_rate])
                losses, indices = (x.numpy() for x in update(iterator, pace))
                if not np.isfinite(losses).all():
                    video = names[indices[~np.isfinite(losses)][0]]
                    raise InputError(f"{video}: the loss is not finite; try a lower learning rate")
                if schedule.count(float(losses[indices >= 0].mean())):
                    figures = {"loss": schedule.epoch_loss, "learning_rate": schedule.learning_rate}
                    if len(self.held_out):
                        plan = self.held_out.epoch(self.batch_size, 0, 0)
                        held_out = self.held_out.batches(plan, self.batch_size)
                        total = sum(float(validate(batch)) for batch in held_out)
                        figures["validation_loss"] = total / len(self.held_out)
                    schedule.end_epoch(figures.get("validation_loss"))
                    for name, value in figures.items():
                        tf.summary.scalar(name, value, schedule.update)
                    bar.set_postfix(figures, refresh=False)
                bar.update()
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    self.run.save(CHECKPOINT, self.state)
                    saved = time.monotonic()
        log.close()

    def _plan(self, start: int) -> Iterator[np.ndarray]:
        first, done = divmod(start, self.schedule.updates_per_epoch)
        seed = self.model.config.seed
        epochs = (self.examples.epoch(self.batch_size, seed, n) for n in itertools.count(first))
        return itertools.islice(itertools.chain.from_iterable(epochs), done, None)

    def _update(self, iterator: Iterator[Batch], pace: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        batch, (progress, learning_rate) = next(iterator), tf.unstack(pace)
        videos = tf.reduce_sum(batch["weight"])
        with tf.GradientTape() as tape:
            losses, tallies = self.model.losses_of(batch, progress, training=True)
            loss = tf.reduce_sum(losses * batch["weight"]) / videos
        self.optimizers.apply(tape.gradient(loss, self.optimizers.trained), learning_rate)
        self.model.track({**tallies, "videos": videos}, tf.constant(1 / self.schedule.total))
        return losses, batch["index"]

    def _validate(self, batch: Batch) -> tf.Tensor:
        losses, _ = self.model.losses_of(batch, tf.constant(1.0), training=False)
        return tf.reduce_sum(losses * batch["weight"])
