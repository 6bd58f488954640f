"""The TIPS workflow: chapter labels from spoken "step one", "step two". It needs no TensorFlow."""

import collections
import json
import statistics
from pathlib import Path
from typing import Any

from vidalign.errors import Faults, InputError, naming
from vidalign.formats import captions, files, finding
from vidalign.formats.text.tables import to_csv
from vidalign.formats.times import clock
from vidalign.speech.markers import find_markers, rejection


def mine(
    speech: files.PathLike, output: files.PathLike, *, videos: finding.Ids = None
) -> dict[str, Any]:
    """Writes `<output>/<id>.txt` for each accepted video, and returns the data set's statistics.

    `<output>/report/` has those statistics, and each video's markers and reason for rejection.
    """
    paths = finding.select(captions.find(speech), finding.read_ids(videos), speech)
    faults, rows, accepted = Faults(), [], []
    for video, path in paths.items():
        with faults.of(path):
            spoken = captions.read_speech(path)
            info = _info(path.with_name(video + captions.INFO_SUFFIX))
            markers = find_markers(spoken)
            reason = rejection(markers, info.get("title"))
            heard = " ".join(f"{marker.number}@{clock(marker.time)}" for marker in markers)
            rows.append((video, reason or "accepted", heard))
            if reason is None:
                lines = [f"{clock(marker.time)} Step {marker.number}\n" for marker in markers]
                if markers[0].time >= 1:
                    lines.insert(0, "0:00 Introduction\n")
                files.write_text(Path(output, f"{video}.txt"), "".join(lines))
                accepted.append((len(lines), spoken.duration, info.get("categories") or ()))

    summary = _statistics([decision for _, decision, _ in rows], accepted)
    table = to_csv([("video", "decision", "markers"), *rows])
    files.write_text(Path(output, "report", "decisions.csv"), table)
    files.write_text(Path(output, "report", "statistics.json"), json.dumps(summary, indent=1))
    faults.raise_any()
    return summary


def _info(path: Path) -> dict[str, Any]:
    """What yt-dlp saved about the video, if anything."""
    if not path.is_file():
        return {}
    with naming(path):
        info = files.parse_json(files.read_text(path))
        if not isinstance(info, dict) or not isinstance(info.get("title", ""), str | None):
            raise InputError("expected yt-dlp's JSON, with a title")
    return info


def _statistics(decisions: list[str], accepted: list[tuple[int, float, Any]]) -> dict[str, Any]:
    segments, durations, categories = zip(*accepted, strict=True) if accepted else ((), (), ())
    return {
        "videos": len(decisions),
        "accepted": len(accepted),
        "rejected": dict(
            collections.Counter(d for d in decisions if d != "accepted").most_common()
        ),
        "segments": sum(segments),
        "videos_by_segment_count": dict(sorted(collections.Counter(segments).items())),
        "hours": round(sum(durations) / 3600, 2),
        "median_seconds": statistics.median(durations or [0]),
        "over_ten_minutes": sum(duration > 600 for duration in durations),
        "categories": dict(collections.Counter(str(c) for some in categories for c in some)),
    }
