"""Finished runs, ready to use: they take a path or an array, and return segments."""

from typing import Any

from vidalign.errors import InputError
from vidalign.formats.files import PathLike
from vidalign.trained.aligner import TrainedAligner
from vidalign.trained.chapterer import TrainedChapterer
from vidalign.training.run import Run

_WRAPPERS: dict[str, Any] = {"steps": TrainedAligner, "chapters": TrainedChapterer}


def load(run: PathLike, backbone: str | None = None) -> Any:
    """Opens a run as a TrainedAligner or a TrainedChapterer. No code in it is ever run.

    To take video files, a run whose backbone is a TF-Hub program, or a file that has moved,
    needs it named in `backbone`.
    """
    network, learned = Run(run).load_model()
    return _WRAPPERS[network.contents.task](network, learned, backbone)


def load_for(task: str, run: PathLike, backbone: str | None = None) -> Any:
    """As `load`, but refuses a run for the other task."""
    found = Run(run).settings()[1].task
    if found != task:
        raise InputError(f"{run}: expected a model of {task}, but it was trained on {found}")
    return load(run, backbone)
