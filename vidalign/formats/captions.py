"""Timed speech from SRT, WebVTT, YouTube JSON3, Whisper JSON and a video's subtitle stream.

Speech is a Timeline in seconds whose labels are text: a segment per word where the file times its
words, and per cue otherwise.
"""

import glob
import html
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vidalign import limits
from vidalign.errors import InputError, naming
from vidalign.formats import files, finding
from vidalign.formats.text.native import number
from vidalign.formats.times import parse_time
from vidalign.segments import Segment, Timeline

SUFFIXES = (".srt", ".vtt", ".json3", ".json")
INFO_SUFFIX = ".info.json"

_STAMP = r"(?:(\d+):)?([0-5]?\d):([0-5]\d)(?:[.,](\d+))?"
_TIMING = re.compile(rf"\s*{_STAMP}\s*-->\s*{_STAMP}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\s*(?:\S*\d\S*:\S+\s*-+\s*>.*|\S*\s*-->\s*\S*\d\S*:.*)")
_WORD_TIME = re.compile(r"<(\d[\d:.]+)>")
_MARKUP = re.compile(r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|\{\\[^{}]*\}", re.I)
_LANGUAGE = re.compile(r"\.[a-z]{2}(?:[-_][A-Za-z0-9]+)*$|\.(?:eng|deu|ger|fra|fre|spa|und)$")


def find(source: files.PathLike, known: Iterable[str] = ()) -> dict[str, Path]:
    """Caption files by id. `clip.en.vtt` is for `clip`, unless `clip.en` is a `known` id.

    A video file stands for its own subtitles, where it has no caption file beside it.
    """
    paths = finding.list_files(source, (*SUFFIXES, *finding.VIDEO_SUFFIXES))
    videos = {finding.file_id(p): p for p in paths if p.suffix.lower() in finding.VIDEO_SUFFIXES}
    exact, entries = {*known, *videos}, []
    for path in paths:
        if path.suffix.lower() in SUFFIXES:
            stem = finding.file_id(path)
            entries.append((stem if stem in exact else _LANGUAGE.sub("", stem), path, path))
    return dict(sorted((videos | finding.by_id(entries)).items()))


def beside(video: Path) -> Path:
    """The caption file that lies beside a video, or else the video itself."""
    near = (
        p for p in video.parent.glob(f"{glob.escape(video.stem)}.*") if p.suffix.lower() in SUFFIXES
    )
    # A .json beside a video is as likely to be a result, so it must be named with --speech.
    found = [
        p
        for p in near
        if p.suffix.lower() != ".json" and video.stem in (p.stem, _LANGUAGE.sub("", p.stem))
    ]
    return finding.by_id((video.stem, p, p) for p in sorted(found)).get(video.stem, video)


def read_speech(source: files.PathLike) -> Timeline:
    """Cues come back in order of time. Empty ones are dropped, but still count for the duration."""
    path = Path(source)
    with naming(path):
        if path.suffix.lower() in finding.VIDEO_SUFFIXES:
            return _timeline(_embedded(path))
        text = files.read_text(path)
        if path.suffix.lower() in (".srt", ".vtt"):
            return _timeline(_cues(text))
        document = files.parse_json(text)
        try:
            return _timeline(_json3(document) if "events" in document else _whisper(document))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError("expected Whisper's JSON or YouTube's JSON3") from error


def _timeline(cues: Iterable[tuple[float, float, str]]) -> Timeline:
    timed = sorted(cues, key=lambda cue: cue[0])
    duration = max((max(start, end) for start, end, _ in timed), default=0)
    limits.check(duration, limits.SECONDS, "seconds")
    spoken = [
        Segment(a, max(a, b), said) for a, b, text in timed if (said := " ".join(text.split()))
    ]
    return Timeline(spoken, duration, "seconds")


def _cues(text: str) -> Iterator[tuple[float, float, str]]:
    """SRT and WebVTT, which hardly differ. Their libraries pass over a cue with a bad time."""
    lines, cues = text.split("\n"), []
    starts = [i for i, line in enumerate(lines) if ">" in line and _BROKEN_TIMING.fullmatch(line)]
    if not starts and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise InputError("has no cue with a line such as 00:00:01,000 --> 00:00:02,000")
    for start, stop in itertools.pairwise([*starts, len(lines) + 1]):
        timing = _TIMING.fullmatch(lines[start])
        if timing is None:
            raise InputError(f"line {start + 1}: has a malformed time: {lines[start].strip()!r}")
        begin, end = _seconds(*timing.group(1, 2, 3, 4)), _seconds(*timing.group(5, 6, 7, 8))
        if end < begin:
            raise InputError(f"line {start + 1}: the cue ends before it starts")
        body = lines[start + 1 : stop]
        if stop <= len(lines) and body and (body[-1].strip().isdigit() or body[-2:-1] == [""]):
            body.pop()  # The next cue's number or name.
        body = re.split(r"\n\n(?:NOTE|STYLE|REGION)\b", "\n".join(body))[0].split("\n")
        cues.append((begin, end, [line for line in body if line.strip()]))

    # YouTube's captions roll: each cue starts by repeating the line that the last one ended on.
    shown = [cue for cue in cues if cue[2]]
    repeats = [_plain(a[2][-1]) == _plain(b[2][0]) for a, b in itertools.pairwise(shown)]
    if sum(repeats) > len(repeats) / 2 and any(len(cue[2]) > 1 for cue in shown):
        for cue in itertools.compress(shown[1:], repeats):
            del cue[2][0]
    for begin, end, body in cues:
        parts = _WORD_TIME.split(" ".join(body))
        times = [begin, *map(parse_time, parts[1::2]), end]
        yield from zip(times, times[1:], map(_plain, parts[::2]), strict=False)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _plain(text: str) -> str:
    if "<" in text or "{" in text:
        text = _MARKUP.sub("", _WORD_TIME.sub("", text))
    return html.unescape(text).strip()


def _json3(document: dict[str, Any]) -> Iterator[tuple[float, float, str]]:
    events = [
        e for e in document["events"] if "".join(s["utf8"] for s in e.get("segs", ())).strip()
    ]
    for event, following in zip(events, [*events[1:], None], strict=False):
        begin = _time(event["tStartMs"])
        end = begin + _time(event.get("dDurationMs", 0))
        if following and begin < following["tStartMs"] < end:  # A line stays up during the next.
            end = following["tStartMs"]
        times = [begin + _time(part.get("tOffsetMs", 0)) for part in event["segs"]]
        for part, start, stop in zip(event["segs"], times, [*times[1:], end], strict=True):
            yield start / 1000, stop / 1000, part["utf8"]


def _whisper(document: Any) -> Iterator[tuple[float, float, str]]:
    segments = document if isinstance(document, list) else document["segments"]
    for position, segment in enumerate(segments, 1):
        words = segment.get("words") or ()
        timed = words and all("start" in word for word in words)
        try:  # Not `naming`, which would take a third of the time here.
            for part in words if timed else [segment]:
                yield _time(part["start"]), _time(part["end"]), part["word" if timed else "text"]
        except InputError as error:
            raise InputError(f"segment {position}: {error}") from error


def _time(value: Any) -> float:
    time = number(value, "a time")
    if time is None:
        raise InputError("expected a time, got null")
    return time


def _embedded(path: Path) -> Iterator[tuple[float, float, str]]:
    from vidalign.formats.media.container import read_subtitles

    for start, end, text in read_subtitles(path):
        yield start, end, _plain(text)
