"""Scores anyone's files, without TensorFlow."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from vidalign import metrics
from vidalign.errors import Faults, InputError
from vidalign.formats import files, read_annotations
from vidalign.formats.annotation import BACKGROUND_NAMES, Annotation, Spellings
from vidalign.formats.scores import scores_path, write_scores
from vidalign.segments import Timeline

_LENGTH_TOLERANCE = 0.1


def score(
    truth: files.PathLike,
    predictions: files.PathLike,
    *,
    videos: files.Ids = None,
    output: files.PathLike | None = None,
    protocol: str = "mstcn",
    background: Collection[str] = BACKGROUND_NAMES,
    fps: float | None = None,
) -> dict[str, Any]:
    """Every video in the truth, or in `videos`, must have a prediction."""
    if output is not None:
        files.check_not_an_input(scores_path(output), [truth, predictions])
    ids, spelling, faults = files.read_ids(videos), Spellings(background=background), Faults()
    true = files.select(read_annotations(truth, "labels", ids), ids, truth)
    found = read_annotations(predictions, "labels", true)
    if len(true) == len(found) == 1 and Path(truth).is_file() and Path(predictions).is_file():
        found = dict(zip(true, found.values(), strict=True))
    pairs = []
    for video, guess in files.select(found, true, predictions).items():
        with faults.of(video):
            pairs.append(_pair(true[video].respelled(spelling), guess.respelled(spelling), fps))
    faults.raise_any()
    truths, guesses = zip(*pairs, strict=True)
    scores = {"protocol": protocol, "videos": len(pairs)}
    scores |= metrics.score_actions(truths, guesses, protocol)
    if output is not None:
        write_scores(output, scores)
    return scores


def _pair(truth: Annotation, guess: Annotation, fps: float | None) -> tuple[Timeline, Timeline]:
    """Both as timelines in the truth's unit."""
    if not (truth.steps or truth.duration):
        raise InputError("its truth is empty")
    if guess.steps and (truth.unit == "frames") != (guess.unit == "frames"):
        fps = fps or guess.fps or truth.fps
        if fps is None:
            raise InputError("one side is in frames and the other in seconds; pass --fps")
        found = guess.timeline()
        guess = Annotation.of(
            found.in_frames(fps) if truth.unit == "frames" else found.in_seconds(fps)
        )
    true = truth.timeline(duration=guess.duration)
    found = guess.timeline(duration=true.duration if guess.steps else 0)
    if guess.steps and abs(found.duration / true.duration - 1) > _LENGTH_TOLERANCE:
        raise InputError(
            f"the truth lasts {true.duration:g} {true.unit} but the prediction {found.duration:g}; "
            "they must cover the same video at the same rate"
        )
    return true, found
