"""Synthetic videos in which half the boundaries show only in the picture, and half only in speech.

python -m experiments.modalities --output=runs/modalities
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import vidalign
from vidalign.formats.files import write_text
from vidalign.formats.scores import table
from vidalign.formats.times import clock

TOPICS = [
    "flour dough oven bread yeast knead",
    "wheel tyre wrench bolt jack car",
    "soil seed water garden root leaf",
    "guitar chord string melody tune song",
    "code function variable loop compile bug",
    "paint brush canvas colour easel sketch",
]
SIDES: dict[str, dict[str, Any]] = {
    "picture": {"text": "none"},
    "speech": {"picture": False},
    "both": {},
}


def write_videos(folder: Path, videos: int, seed: int) -> dict[str, Path]:
    """Writes features at 1 fps, Whisper JSON and chapters."""
    random = np.random.default_rng(seed)
    (folder / "features").mkdir(parents=True, exist_ok=True)
    for index in range(videos):
        topic, look = random.integers(len(TOPICS)), random.normal(size=16)
        rows: list[np.ndarray] = []
        cues, lines = [], []
        for _ in range(random.integers(4, 8)):
            if random.random() < 0.5:
                look = random.normal(size=16)
            else:
                topic = (topic + random.integers(1, len(TOPICS))) % len(TOPICS)
            lines.append(f"{clock(len(rows))} Chapter\n")
            for _ in range(random.integers(5, 16)):
                text = " ".join(random.choice(TOPICS[topic].split(), 5)) + "."
                cues.append({"start": len(rows), "end": len(rows) + 4, "text": text})
                rows += [look] * 4
        video = f"video{seed}-{index:02}"
        np.save(folder / "features" / f"{video}.npy", rows + random.normal(size=np.shape(rows)))
        write_text(folder / "speech" / f"{video}.json", json.dumps({"segments": cues}))
        write_text(folder / "chapters" / f"{video}.txt", "".join(lines))
    return {name: folder / name for name in ("features", "speech", "chapters")}


def compare(folder: Path, **options: Any) -> dict[str, dict[str, Any]]:
    for seed, (part, videos) in enumerate((("train", 40), ("test", 20))):
        given: dict[str, Any] = write_videos(folder / f"{part}-files", videos, seed)
        vidalign.convert(folder / part, fps=1, **given)
    for name, side in SIDES.items():
        vidalign.train(folder / "train", folder / name, **side, **options)
    return {name: vidalign.evaluate(folder / name, folder / "test") for name in SIDES}


def main(_: list[str]) -> None:
    scores = compare(Path(flags.FLAGS.output))
    print(table({**scores, "equal_parts": scores["both"]["equal_parts"]}))


if __name__ == "__main__":
    flags.DEFINE_string("output", "runs/modalities", "For the files, records and runs.")
    app.run(main)
