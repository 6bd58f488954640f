"""Finished runs, ready to use: they take a path or an array, and return segments."""

from typing import Any

from vidalign.formats.files import PathLike
from vidalign.trained.aligner import TrainedAligner
from vidalign.training.run import Run

_WRAPPERS: dict[str, Any] = {"steps": TrainedAligner}


def load(run: PathLike, backbone: str | None = None) -> TrainedAligner:
    """Opens the folder that `train` wrote. No code in it is ever run.

    To take video files, a run whose backbone is a TF-Hub program, or a file that has moved,
    needs it named in `backbone`.
    """
    network, learned = Run(run).load_model()
    return _WRAPPERS[network.contents.task](network, learned, backbone)
