"""A copy of a video with chapter marks. Nothing is encoded again."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from vidalign.errors import InputError
from vidalign.formats import files
from vidalign.formats.media.container import open_media
from vidalign.segments import BACKGROUND, Timeline


def copy_with_chapters(timeline: Timeline, target: Path) -> None:
    if timeline.video is None:
        raise InputError("the format video needs the video file as --input")
    segments = [(s.start, s.end, s.label) for s in timeline]
    if target.suffix.lower() in (".mp4", ".mov", ".m4v"):
        segments = _without_gaps(segments, timeline.duration)
    marks: list[Any] = [
        {
            "id": index,
            "start": round(start * 1000),
            "end": round(end * 1000),
            "time_base": Fraction(1, 1000),
            "metadata": {"title": title},
        }
        for index, (start, end, title) in enumerate(segments, 1)
    ]
    with open_media(timeline.video) as source, files.replacing(target) as partial:
        try:
            with av.open(f"file:{partial}", "w") as copy:
                _copy(source, copy, marks)
        except (av.FFmpegError, ValueError) as error:
            raise InputError(
                f"could not be copied into a {target.suffix} file ({error})"
            ) from error


def _without_gaps(segments: list[tuple], duration: float) -> list[tuple]:
    """MP4 stores only each chapter's length, so a gap would shift all that follows it."""
    filled, reached = [], 0.0
    for start, end, title in [*segments, (duration, duration, "")]:
        if start - reached > 1e-3:
            filled.append((reached, start, BACKGROUND))
        filled.append((start, end, title))
        reached = end
    return filled[:-1]


def _copy(source: Any, copy: Any, marks: list[Any]) -> None:
    copy.metadata.update(source.metadata)
    streams = {}
    for stream in source.streams:
        if stream.type in ("video", "audio", "subtitle"):
            streams[stream] = copy.add_stream_from_template(stream, opaque=True)
            streams[stream].metadata.update(stream.metadata)
            streams[stream].disposition = stream.disposition
    copy.set_chapters(marks)
    origin = Fraction(source.start_time or 0, av.time_base)
    for packet in source.demux(*streams):
        if packet.size:
            shift = round(max(origin, 0) / packet.time_base)
            shown = packet.dts if packet.pts is None else packet.pts
            packet.pts, packet.dts = shown - shift, packet.dts and packet.dts - shift
            packet.stream = streams[packet.stream]
            copy.mux(packet)
