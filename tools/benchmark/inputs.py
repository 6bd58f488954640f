"""Generated inputs at any scale. None of them had a say in any default."""

import json
from pathlib import Path

import numpy as np

from experiments.modalities import TOPICS
from vidalign.formats.files import write_text
from vidalign.formats.media.encoding import write_video

CLASSES = 12


def write_features(folder: Path, videos: int, frames: int, width: int) -> None:
    """Writes features/, steps/ and labels/."""
    random, looks = np.random.default_rng(1), np.random.default_rng(0).normal(size=(CLASSES, width))
    (folder / "features").mkdir(parents=True, exist_ok=True)
    noise = random.standard_normal((2 * frames, width), np.float32)
    for index in range(videos):
        steps = np.cumsum(random.integers(1, CLASSES, 7)) % CLASSES
        labels = np.repeat(steps, (random.uniform(0.4, 1.6, 7) * frames / 7).astype(int))
        features = looks.astype(np.float32)[labels] + noise[: len(labels)]
        np.save(folder / "features" / f"{index}.npy", features)
        for name, values in (("steps", steps), ("labels", labels)):
            write_text(folder / name / f"{index}.txt", "".join(f"step{x}\n" for x in values))


def write_speech(path: Path, minutes: int, seed: int = 0) -> None:
    """Whisper JSON at 165 words a minute, with a new topic every two minutes."""
    random, cues = np.random.default_rng(seed), []
    for start in range(0, 60 * minutes, 4):
        words = random.choice(TOPICS[start // 120 % len(TOPICS)].split(), 11)
        marker = f"step {start // 120 + 1} " * (start % 120 == 8)
        cues.append({"start": start, "end": start + 4, "text": f"{marker}{' '.join(words)}."})
    write_text(path, json.dumps({"segments": cues}))


def write_footage(path: Path, seconds: int) -> None:
    scene = np.random.default_rng(0).integers(256, size=(45, 160, 3), dtype=np.uint8)
    scene = scene.repeat(8, axis=0).repeat(8, axis=1)
    write_video(path, (scene[:, i % 640 :][:, :640].copy() for i in range(30 * seconds)), 30)
