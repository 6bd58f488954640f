"""Generated inputs at any scale. None of them had a say in any default: inputs FOLDER SCALE."""

import json
import sys
from pathlib import Path

import numpy as np

import vidalign
from experiments.modalities import TOPICS
from vidalign.formats.files import write_text
from vidalign.formats.media.encoding import write_video

CLASSES = 12


def write_features(folder: Path, videos: int, frames: int, width: int, count: int = 7) -> None:
    """Writes features/, steps/ and labels/, with `count` steps in each video."""
    random, looks = np.random.default_rng(1), np.random.default_rng(0).normal(size=(CLASSES, width))
    (folder / "features").mkdir(parents=True, exist_ok=True)
    noise = random.standard_normal((2 * frames, width), np.float32)
    for index in range(videos):
        steps = np.cumsum(random.integers(1, CLASSES, count)) % CLASSES
        labels = np.repeat(steps, (random.uniform(0.4, 1.6, count) * frames / count).astype(int))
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


def write_all(folder: Path, scale: int) -> None:
    wide = folder / "wide"
    write_features(folder, 10 * scale, 1000, 128)
    write_features(folder / "long", 1, 10_000 * scale, 128, count=70 * scale)
    write_features(wide, 4 * scale, 2100, 2048)
    (wide / "transposed").mkdir()
    for path in (wide / "features").iterdir():
        np.save(wide / "transposed" / path.name, np.ascontiguousarray(np.load(path).T))
    write_speech(folder / "talk.json", 20 * scale)
    for index in range(100 * scale):
        write_speech(folder / "speech" / f"{index}.json", 10, index)
    write_footage(folder / "clip.mp4", 6 * scale)
    write_text(folder / "recipe.txt", "\n".join((TOPICS * 20)[: 10 * scale]))
    vidalign.convert(wide / "records", features=wide / "features", steps=wide / "steps")
    vidalign.convert(folder / "records", features=folder / "features", labels=folder / "labels")
    vidalign.train(folder / "records", folder / "run", epochs=100 // scale)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]), int(sys.argv[2]))
