"""The whole job on generated data."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from vidalign.formats.files import PathLike, write_text
from vidalign.jobs.align import align
from vidalign.jobs.convert import convert
from vidalign.jobs.evaluate import evaluate
from vidalign.jobs.train import train
from vidalign.segments import BACKGROUND

STEPS = ("crack egg", "whisk", "heat pan", "pour", "flip", "serve")

logger = logging.getLogger(__name__)


def demo(output: PathLike = "vidalign-demo") -> dict[str, Any]:
    """Makes videos, trains on their step lists alone, and returns the scores on unseen ones."""
    folder, random = Path(output), np.random.default_rng(0)
    looks = dict(zip((BACKGROUND, *STEPS), random.normal(size=(7, 16)), strict=True))
    ids = [f"video-{index:02}" for index in range(24)]
    (folder / "features").mkdir(parents=True, exist_ok=True)
    for video in ids:
        steps, labels = random.permutation(STEPS)[: random.integers(3, 7)].tolist(), []
        for step in steps:
            labels += [BACKGROUND] * random.integers(20) + [step] * random.integers(20, 60)
        features = [looks[label] for label in labels] + random.normal(size=(len(labels), 16))
        np.save(folder / "features" / f"{video}.npy", features.astype(np.float32))
        write_text(folder / "steps" / f"{video}.txt", "\n".join(steps))
        write_text(folder / "labels" / f"{video}.txt", "\n".join(labels))

    data: dict[str, Any] = {"features": folder / "features", "steps": folder / "steps", "fps": 5}
    convert(folder / "train", videos=ids[:20], **data)
    convert(folder / "test", videos=ids[20:], labels=folder / "labels", **data)
    run, results = folder / "run", folder / "results"
    train(folder / "train", run, epochs=80)
    align(folder / "steps", model=run, input=folder / "features", videos=ids[20:], output=results)
    logger.info("%s: timed steps for the unseen videos", results)
    return evaluate(run, folder / "test", output=folder / "scores.json")
