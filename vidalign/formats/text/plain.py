"""Plain text: step lists and frame labels."""

import re
from collections.abc import Iterable

from vidalign import limits
from vidalign.errors import InputError, naming
from vidalign.formats.annotation import Annotation
from vidalign.formats.spelling import tidy
from vidalign.formats.times import CLOCK, TIME, parse_time
from vidalign.segments import Step, Timeline

_DASH = r"\s*[-–—]\s*"
BULLET = re.compile(r"(?:[-*+–—]\s+|[•·◦▪]\s*)?(?:step\s*\d+\s*[:.)–—-]\s*|\(?\d+[.)]\s+)?", re.I)
LEADING_TIME = re.compile(
    rf"[(\[]?(?P<start>{CLOCK})(?:{_DASH}(?P<end>{CLOCK}))?[)\]]?(?:\s*[-–—:|]\s*|\s+|$)"
)
_TRAILING_TIME = re.compile(
    rf"\s@\s*(?:(?P<moment>{TIME})|(?P<start>{TIME})?{_DASH}(?P<end>{TIME})?)$"
)


def read_steps(text: str) -> Annotation:
    """One step a line, with any number or bullet dropped.

    `0:12 step` gives its start and `0:12-0:30 step` its end too. After the step, `@ 15` gives a
    moment within it, and `@ 12-30`, `@ 12-` or `@ -30` give its start or end.
    """
    steps, unit = [], None
    for number, line in enumerate(text.splitlines(), 1):
        line = BULLET.sub("", tidy(line), count=1)
        if not any(character.isalnum() for character in line) and line.isascii():
            continue
        with naming(f"line {number}"):
            times = {}
            if match := LEADING_TIME.match(line) or _TRAILING_TIME.search(line):
                times = {name: parse_time(time) for name, time in match.groupdict().items() if time}
                unit = "seconds" if re.search(CLOCK, match[0]) else unit
                line = line[: match.start()] + line[match.end() :]
            if not line:
                raise InputError("has a time but no step")
            steps.append(Step(line, **times))
        limits.check(len(steps), limits.STEPS, "steps")
    if not steps:
        raise InputError("lists no steps")
    return Annotation(steps, unit)


def read_labels(text: str) -> Annotation:
    """One label a frame: a line each, or all on one line under MS-TCN's results header."""
    lines = text.strip().splitlines()
    labels: Iterable[str] = filter(None, map(str.strip, lines))
    if lines and lines[0].startswith("### Frame level recognition"):
        labels = " ".join(lines[1:]).split()
    return Annotation.of_labels(labels)


def write_labels(timeline: Timeline) -> str:
    if timeline.unit == "seconds" and timeline.fps is None:
        raise InputError("a labels file has a line per feature row, and this result has no rows")
    return "".join(f"{label}\n" for label in timeline.labels())
