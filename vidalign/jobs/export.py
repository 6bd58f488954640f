"""A run as a SavedModel that needs no vidalign."""

import os

import tensorflow as tf

from vidalign.data import storage
from vidalign.errors import InputError
from vidalign.formats.files import PathLike
from vidalign.training.run import Run


def export(model: PathLike, output: PathLike) -> None:
    """Writes the model, and `assets.extra/vidalign.json` with what decoding its scores needs."""
    network, learned = Run(model).load_model()
    learned.pop("draft", None)  # It reads rows that the exported function does not give.
    folder = os.fspath(output).rstrip("/")
    if tf.io.gfile.exists(folder) and not (
        tf.io.gfile.isdir(folder) and not tf.io.gfile.listdir(folder)
    ):
        raise InputError(f"{output}: already exists; choose a new folder, such as a next version")
    function, inputs = network.serving()
    module = tf.Module()
    module.serve = tf.function(function, autograph=False).get_concrete_function(**inputs)
    module.state = list(module.serve.variables)
    partial = f"{folder}{storage.PARTIAL}"
    try:
        with storage.os_errors(output):
            tf.saved_model.save(module, partial, module.serve)
            extras = storage.join(partial, "assets.extra")
            tf.io.gfile.makedirs(extras)
            facts = {k: v for k, v in vars(network.contents).items() if k != "videos"}
            storage.write_json(storage.join(extras, "vidalign.json"), {**facts, **learned})
            storage.remove(folder)
            tf.io.gfile.rename(partial, folder)
    finally:
        storage.remove(partial)
