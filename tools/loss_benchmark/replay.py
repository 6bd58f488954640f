"""Runs exported StableHLO under JAX, for hosts that have a GPU but no TensorFlow."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.extend
import numpy as np

from tools.loss_benchmark.cases import Case


def calls(folder: Path, case: Case) -> dict[str, Callable[[], object]]:
    """Checks each program against the results that were exported with it."""
    backend = jax.extend.backend.get_backend()
    inputs = [jax.device_put(array) for array in case.inputs()]

    def call(program: Any) -> list:
        return jax.block_until_ready(program.execute(inputs))

    found: dict[str, Callable[[], object]] = {}
    for path in sorted(folder.glob(f"*-{case.name}.mlir")):
        options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
        program = backend.compile_and_load(path.read_text(), backend.devices()[:1], options)
        (loss, gradient), expected = call(program), np.load(path.with_suffix(".npz"))
        np.testing.assert_allclose(loss, expected["loss"], rtol=1e-4)
        error = np.abs(np.asarray(gradient)[0, ::50] - expected["gradient"]).max()
        print(f"{path.stem} on {backend.platform}: gradient error {error:.1e}")
        found[path.stem.partition("-")[0]] = functools.partial(call, program)
    return found
