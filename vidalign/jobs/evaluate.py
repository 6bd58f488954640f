"""Scores a run on records."""

import logging
from typing import Any

from tqdm import tqdm

from vidalign import metrics
from vidalign.data.records import Records
from vidalign.errors import InputError, naming
from vidalign.formats.annotation import Annotation, Spellings
from vidalign.formats.files import PathLike
from vidalign.formats.scores import write_scores
from vidalign.segments import Timeline, equal_parts
from vidalign.trained import TrainedAligner, load

logger = logging.getLogger(__name__)


def evaluate(
    model: PathLike,
    records: PathLike,
    *,
    output: PathLike | None = None,
    protocol: str = "mstcn",
    decoder: str | None = None,
) -> dict[str, Any]:
    """Returns scores with no steps given, with them given, and for equal parts, the floor."""
    data, trained = Records.open(records), load(model)
    if data.contents.width != trained.contents.width:
        raise InputError(
            f"{records}: has features {data.contents.width} wide, "
            f"but the model takes {trained.contents.width}"
        )
    with naming(records):
        trained.reader.check_origin(data.contents.backbone, data.contents.fps)
    seen = sorted({*data.contents.videos} & {*trained.contents.videos})
    if seen:
        logger.warning("%d of these videos were in training, such as %s", len(seen), seen[0])
    truths, results = _run_aligner(trained, data, decoder)
    scores: dict[str, Any] = {"protocol": protocol, "videos": len(data), "seen_in_training": seen}
    for name, found in results.items():
        scores[name] = metrics.score_actions(truths, found, protocol)
    if output is not None:
        write_scores(output, scores)
    return scores


def _run_aligner(
    aligner: TrainedAligner, data: Records, decoder: str | None
) -> tuple[list[Timeline], dict[str, list[Timeline]]]:
    truths, spelling = [], Spellings(aligner.classes)
    results: dict[str, list[Timeline]] = {"segmentation": [], "alignment": [], "equal_parts": []}
    unknown = {*map(spelling, data.contents.classes)} - {*aligner.classes}
    if unknown:
        logger.warning("never seen in training, so always missed: %s", ", ".join(sorted(unknown)))
    for video in tqdm(data, "evaluate", disable=None, leave=False):
        if video.truth is None:
            raise InputError(f"{video.id}: has no truth to score against; convert with --labels")
        assert video.features is not None and video.steps is not None
        clip = aligner.reader.from_record(video)
        # Timestamps would give the answer away.
        labels = [spelling(step.label) for step in video.steps]
        truths.append(Annotation.of(video.truth).respelled(spelling).timeline(video.id))
        results["segmentation"].append(aligner.predict(clip, decoder))
        results["alignment"].append(aligner.align(clip, [x for x in labels if x not in unknown]))
        results["equal_parts"].append(equal_parts(labels, len(video.features)))
    return truths, results
