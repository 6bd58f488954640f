"""Chapters as a video's description lists them: `0:00 Title`, among other text."""

import logging
import re

from vidalign.errors import InputError, naming
from vidalign.formats.annotation import Annotation
from vidalign.formats.spelling import tidy
from vidalign.formats.text.plain import BULLET, LEADING_TIME
from vidalign.formats.times import CLOCK, clock, parse_time
from vidalign.segments import Step, Timeline

_TRAILING_TIME = re.compile(rf"(?:\s*[-–—:|]\s*|\s+)[(\[]?(?P<start>{CLOCK})[)\]]?$")
_DECORATION = re.compile(r"^[^\w(\[]+")
_BROKEN_TIME = re.compile(r"\d+[:;]\w*\d\w*(?:[:;]\w+)*\s|\d{1,2}\.\d\d\s")
_SHORTEST = 10

logger = logging.getLogger(__name__)


def chapter_lines(text: str) -> list[tuple[int, Step]]:
    """Lines that start with a time or, if two do not, lines that end with one."""
    lines = [_DECORATION.sub("", BULLET.sub("", tidy(line), count=1)) for line in text.splitlines()]
    leading, trailing = (
        [(number, match) for number, line in enumerate(lines, 1) if (match := find(line))]
        for find in (LEADING_TIME.match, _TRAILING_TIME.search)
    )
    found = []
    for number, match in trailing if len(leading) < min(2, len(trailing)) else leading:
        with naming(f"line {number}"):
            title = match.string[: match.start()] + match.string[match.end() :]
            found.append((number, Step(title.strip(), parse_time(match["start"]))))
    timed = {number for number, _ in found}
    for number, line in enumerate(lines, 1):
        if number not in timed and timed & {number - 1, number + 1} and _BROKEN_TIME.match(line):
            raise InputError(f"line {number}: has a malformed time: {line!r}")
    return found


def read(text: str) -> Annotation:
    """Time before the first chapter becomes an untitled one."""
    steps: list[Step] = []
    for number, step in chapter_lines(text):
        if steps and (step.start or 0) <= (steps[-1].start or 0):
            raise InputError(f"line {number}: does not start after the chapter before it")
        steps.append(step)
    if not steps:
        raise InputError("has no chapter line such as '0:00 Introduction'")
    return Annotation([Step("", 0), *steps] if steps[0].start else steps, "seconds")


def write(timeline: Timeline) -> str:
    """Meets YouTube's rules: the first chapter is at 0:00, and each lasts ten seconds or more."""
    kept = [(0, "Introduction")] if timeline and timeline[0].start >= _SHORTEST else []
    ends = [*(segment.start for segment in timeline[1:]), timeline.duration]
    for segment, end in zip(timeline, ends, strict=False):
        start = int(segment.start) if kept else 0
        is_all_there_is = len(timeline) == 1 and not kept
        if int(end) - start >= _SHORTEST or is_all_there_is:
            kept.append((start, tidy(segment.label) or f"Chapter {len(kept) + 1}"))
        else:
            logger.warning("%s: %r is under 10 s, so it is left out", timeline.id, segment.label)
    if len(kept) < 3:
        logger.warning("%s: YouTube shows no chapters when there are fewer than three", timeline.id)
    return "".join(f"{clock(start)} {title}\n" for start, title in kept or [(0, "Chapter 1")])
