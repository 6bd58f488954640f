"""Each verb's arguments at a scale, and a floor: the part of its work that cannot be avoided."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import vidalign
from tools.benchmark import inputs
from vidalign.config import TEXT_MODEL


class Case(NamedTuple):
    verb: str
    input: str
    """What it is given at scale 1."""
    arguments: Callable[[Path], dict[str, Any]]
    floor: str
    run_floor: Callable[[Path], object]


def prepare(folder: Path, scale: int) -> None:
    inputs.write_features(folder / "wide", 4 * scale, 2100, 2048)
    inputs.write_features(folder, 10 * scale, 1000, 128)
    inputs.write_speech(folder / "talk.json", 20 * scale)
    for index in range(100 * scale):
        inputs.write_speech(folder / "speech" / f"{index}.json", 10, index)
    inputs.write_footage(folder / "clip.mp4", 6 * scale)
    (folder / "recipe.txt").write_text("\n".join((inputs.TOPICS * 20)[: 10 * scale]))
    vidalign.convert(folder / "records", features=folder / "features", labels=folder / "labels")
    vidalign.train(folder / "records", folder / "run", epochs=max(20 // scale, 1))


def _copy(folder: Path) -> None:
    with (folder / "copy").open("wb") as copy:
        for path in (folder / "wide" / "features").iterdir():
            copy.write(path.read_bytes())


def _network(folder: Path) -> None:
    model = vidalign.load(folder / "run")
    for path in (folder / "features").iterdir():
        model.scores(np.load(path))


def _embed(folder: Path) -> None:
    from vidalign.pretrained.text import shared_tower

    cues = json.loads((folder / "talk.json").read_text())["segments"]
    shared_tower(TEXT_MODEL).embed([cue["text"] for cue in cues])


def _backbone(folder: Path) -> None:
    from vidalign.formats.media.container import probe
    from vidalign.pretrained.backbones import DEFAULT, shared_backbone

    rows = round(5 * (probe(folder / "clip.mp4").duration or 0))
    for start in range(0, rows, 16):
        shared_backbone(DEFAULT).features(
            np.zeros((min(16, rows - start), 1, 224, 224, 3), "uint8")
        )


def _read_records(folder: Path) -> None:
    import tensorflow as tf

    for _ in tf.data.TFRecordDataset([*map(str, (folder / "records").glob("*.tfrecord"))]):
        pass


def _parse(folder: Path) -> object:
    return [len(json.loads(path.read_text())) for path in (folder / "speech").iterdir()]


def _split(folder: Path) -> object:
    return [len(path.read_text().split()) for path in [*(folder / "labels").iterdir()] * 2]


def _paths(output: bool = True, **names: str) -> Callable[[Path], dict[str, Any]]:
    names |= {"output": "output"} if output else {}
    return lambda folder: {flag: folder / name for flag, name in names.items()}


def _train(folder: Path) -> dict[str, Any]:
    return _paths(records="records")(folder) | {"epochs": 10}


_FEATURES, _NETWORK = "10 x 1,000 frames", ("loading and the network", _network)
_TALK, _EMBED = "20 minutes of speech", ("the text model", _embed)
_WIDE = _paths(features="wide/features", steps="wide/steps")

CASES = [
    Case("extract", "6 s of 360p", _paths(input="clip.mp4"), "the backbone", _backbone),
    Case("convert", "4 x 2,100 x 2,048", _WIDE, "copying the bytes", _copy),
    Case("train", f"{_FEATURES}, 10 epochs", _train, "", lambda _: None),
    Case("evaluate", _FEATURES, _paths(model="run", records="records"), *_NETWORK),
    Case("predict", _FEATURES, _paths(model="run", input="features"), *_NETWORK),
    Case("align", _FEATURES, _paths(model="run", input="features", steps="steps"), *_NETWORK),
    Case("align", _TALK, _paths(speech="talk.json", steps="recipe.txt"), *_EMBED),
    Case("chapters", _TALK, _paths(speech="talk.json"), *_EMBED),
    Case("mine", "100 x 10 minutes", _paths(speech="speech"), "parsing the JSON", _parse),
    Case(
        "score", _FEATURES, _paths(truth="labels", predictions="labels"), "splitting lines", _split
    ),
    Case("inspect", _FEATURES, _paths(False, input="records"), "reading the shards", _read_records),
    Case("export", "the default model", _paths(model="run"), "", lambda _: None),
]
