"""Learns real motion from pixels: Weizmann clips joined in random orders, tested on unseen people.

python -m experiments.weizmann --data=original_masks.mat --output=runs/weizmann
"""

import collections
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from absl import app, flags

import vidalign
from vidalign.formats.files import write_text
from vidalign.formats.media.encoding import write_video
from vidalign.formats.scores import table

_DATA = flags.DEFINE_string("data", None, "The data set's original_masks.mat.", required=True)
_OUTPUT = flags.DEFINE_string("output", "runs/weizmann", "For videos, features and runs.")
_BACKBONE = flags.DEFINE_string("backbone", "motion", "As for vidalign extract.")

_FPS, _FOLDS, _SHUFFLES = 25, 3, 2


def write_videos(data: Path, folder: Path) -> list[list[str]]:
    """Each shuffle of a person's clips makes two videos. Returns each person's video ids."""
    masks, random = scipy.io.loadmat(data)["original_masks"][0, 0], np.random.default_rng(0)
    people = collections.defaultdict(list)
    for name in masks.dtype.names:
        person, action = name.split("_")
        action = action if action.startswith("wave") else action.rstrip("12")
        people[person].append((action, np.moveaxis(masks[name] > 0, 2, 0).astype(np.uint8) * 255))
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    ids = collections.defaultdict(list)
    for person, clips in people.items():
        orders = (np.array_split(random.permutation(len(clips)), 2) for _ in range(_SHUFFLES))
        for number, order in enumerate(half for halves in orders for half in halves):
            video, chosen = f"{person}-{number}", [clips[index] for index in order]
            ids[person].append(video)
            path = folder / "videos" / f"{video}.mp4"
            if not path.exists():
                write_video(path, (np.dstack([f] * 3) for _, clip in chosen for f in clip), _FPS)
            write_text(folder / "steps" / f"{video}.txt", "\n".join(a for a, _ in chosen))
            labels = "".join(f"{action}\n" * len(clip) for action, clip in chosen)
            write_text(folder / "labels" / f"{video}.txt", labels)
    return list(ids.values())


def main(_: list[str]) -> None:
    folder = Path(_OUTPUT.value)
    people = write_videos(Path(_DATA.value), folder)
    vidalign.extract(folder / "videos", folder / "features", backbone=_BACKBONE.value)
    given: dict[str, Any] = {"features": folder / "features", "steps": folder / "steps"}
    results = []
    for fold in range(_FOLDS):
        test = [video for videos in people[fold::_FOLDS] for video in videos]
        train = [video for videos in people for video in videos if video not in test]
        work = folder / f"fold{fold}"
        vidalign.convert(work / "train", videos=train, **given)
        vidalign.convert(work / "test", videos=test, labels=folder / "labels", **given)
        vidalign.train(work / "train", work / "run")
        results.append(vidalign.evaluate(work / "run", work / "test"))
    means = {
        task: {name: float(np.mean([r[task][name] for r in results])) for name in results[0][task]}
        for task in ("segmentation", "alignment", "equal_parts")
    }
    print(table(means))


if __name__ == "__main__":
    app.run(main)
