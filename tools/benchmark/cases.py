"""Each verb's arguments, and the name of its floor in `floors.py`."""

from pathlib import Path
from typing import Any, NamedTuple

EPOCHS = 40


class Case(NamedTuple):
    verb: str
    input: str
    """What it is given at scale 1."""
    floor: str
    paths: dict[str, str]
    library: str = "tensorflow"
    """Importing it is the floor of the command's start-up."""
    scales: bool = True

    def arguments(self, folder: Path) -> dict[str, Any]:
        arguments: dict[str, Any] = {flag: folder / name for flag, name in self.paths.items()}
        if self.verb != "inspect":
            arguments["output"] = folder / "output"
        if self.verb == "train":
            arguments["epochs"] = EPOCHS
        return arguments


_MANY, _LONG, _TALK = "10 x 1,000 frames", "1 x 10,000 frames", "20 minutes of speech"
_WIDE, _RUN = "4 x 2,100 x 2,048", {"model": "run"}

CASES = [
    Case("extract", "6 s of 360p", "the backbone", {"input": "clip.mp4"}),
    Case("convert", _WIDE, "a copy", {"features": "wide/features", "steps": "wide/steps"}),
    Case("convert", "Transposed", "a copy", {"features": "wide/transposed", "steps": "wide/steps"}),
    Case("train", f"{_MANY}, {EPOCHS} epochs", "torch's updates", {"records": "records"}),
    Case("evaluate", _MANY, "the network", {**_RUN, "records": "records"}),
    Case("predict", _MANY, "the network", {**_RUN, "input": "features"}),
    Case("predict", _LONG, "the network", {**_RUN, "input": "long/features"}),
    Case("align", _MANY, "the network", {**_RUN, "input": "features", "steps": "steps"}),
    Case("align", _TALK, "the text model", {"speech": "talk.json", "steps": "recipe.txt"}),
    Case("chapters", _TALK, "the text model", {"speech": "talk.json"}),
    Case("mine", "100 x 10 minutes", "parsing JSON", {"speech": "speech"}, "numpy"),
    Case(
        "score",
        _MANY,
        "splitting lines",
        dict.fromkeys(["truth", "predictions"], "labels"),
        "numpy",
    ),
    Case(
        "score",
        _LONG,
        "splitting lines",
        dict.fromkeys(["truth", "predictions"], "long/labels"),
        "numpy",
    ),
    Case("inspect", _WIDE, "reading the shards", {"input": "wide/records"}),
    Case("export", "The default model", "tracing it", _RUN, scales=False),
    Case("demo", "Its own", "its training", {}, scales=False),
]
