"""Label Studio's JSON tasks, with regions in seconds. docs/formats.md has the labelling config."""

import json
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlparse

from vidalign.errors import InputError, naming
from vidalign.formats.annotation import Annotation
from vidalign.formats.text.native import number
from vidalign.segments import Step, Timeline


def write(timeline: Timeline) -> str:
    regions = [
        {
            "id": f"s{index}",
            "type": "labels",
            "from_name": "label",
            "to_name": "audio",
            "original_length": timeline.duration,
            "value": {"start": segment.start, "end": segment.end, "labels": [segment.label]},
            **({} if segment.score is None else {"score": segment.score}),
        }
        for index, segment in enumerate(timeline)
    ]
    name = timeline.video.name if timeline.video else f"{timeline.id}.mp4"
    data = {"video": name, "video_id": timeline.id, "duration": timeline.duration}
    task = {"data": data, "predictions": [{"model_version": "vidalign", "result": regions}]}
    return json.dumps([task], indent=1, ensure_ascii=False) + "\n"


def read(tasks: list[dict[str, Any]]) -> dict[str, Annotation]:
    """A task's newest annotation or, where it has none, its prediction."""
    found = {}
    for task in tasks:
        data = task["data"]
        video = data.get("video_id") or _uploaded_name(data)
        done = [entry for entry in task.get("annotations", ()) if not entry.get("was_cancelled")]
        versions = sorted(done, key=lambda entry: entry.get("updated_at", ""))
        with naming(video):
            if video in found:
                raise InputError("has two tasks; keep one")
            for version in (versions or task.get("predictions", []))[-1:]:
                found[video] = _annotation(version["result"], data.get("duration"))
    return found


def _uploaded_name(data: dict[str, Any]) -> str:
    address = urlparse(next(data[key] for key in ("video", "video_url", "audio") if key in data))
    stem = PurePosixPath(
        unquote(address.query[2:] if address.query[:2] == "d=" else address.path)
    ).stem
    return re.sub(r"^[0-9a-f]{8}-", "", stem) if "/upload/" in address.path else stem


def _annotation(regions: list[dict[str, Any]], duration: Any) -> Annotation:
    steps = []
    for region in regions:
        value = region["value"]
        if "ranges" in value:
            raise InputError(
                "its regions count frames at an unknown rate; label in seconds instead"
            )
        if "labels" in value:
            if len(value["labels"]) != 1:
                raise InputError(f"expected one label on each region, got {value['labels']}")
            start, end = (number(value[name], name) for name in ("start", "end"))
            steps.append(
                Step(value["labels"][0], start, end, score=number(region.get("score"), "score"))
            )
            duration = duration or region.get("original_length")
    return Annotation(steps, "seconds", number(duration, "duration"))
