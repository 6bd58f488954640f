"""ELAN's .eaf files."""

import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vidalign.errors import InputError
from vidalign.formats.annotation import Annotation
from vidalign.formats.spelling import tidy
from vidalign.formats.times import parse_time
from vidalign.segments import Step, Timeline

_TIER = "steps"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd",
}


def write(timeline: Timeline) -> str:
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="2.8", VERSION="2.8")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if timeline.video is not None:
        address = timeline.video.resolve().as_uri()
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=address, MIME_TYPE="video/*")
    SubElement(header, "PROPERTY", NAME="duration").text = f"{timeline.duration:.6f}"
    slots = SubElement(root, "TIME_ORDER")
    tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=_TIER)
    for number, segment in enumerate(timeline, 1):
        ends = {"TIME_SLOT_REF1": f"ts{2 * number - 1}", "TIME_SLOT_REF2": f"ts{2 * number}"}
        for slot, time in zip(ends.values(), (segment.start, segment.end), strict=True):
            SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(round(time * 1000)))
        entry = SubElement(tier, "ANNOTATION")
        entry = SubElement(entry, "ALIGNABLE_ANNOTATION", ends, ANNOTATION_ID=f"a{number}")
        SubElement(entry, "ANNOTATION_VALUE").text = tidy(segment.label)
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def read(root: Element) -> Annotation:
    """Takes the tier named "steps", or else the only one that has timed annotations."""
    tiers = {t.get("TIER_ID"): [*t.iter("ALIGNABLE_ANNOTATION")] for t in root.iter("TIER")}
    used = [name for name, entries in tiers.items() if entries]
    if _TIER not in tiers and len(used) != 1:
        raise InputError(f"expected one annotated tier, or one named {_TIER!r}, got {used}")
    slots = {s.get("TIME_SLOT_ID"): s.get("TIME_VALUE", "") for s in root.iter("TIME_SLOT")}
    steps = []
    for entry in tiers[_TIER if _TIER in tiers else used[0]]:
        times = (parse_time(slots[entry.get(f"TIME_SLOT_REF{end}")]) / 1000 for end in (1, 2))
        steps.append(Step(entry.findtext("ANNOTATION_VALUE", ""), *times))
    duration = root.findtext("HEADER/PROPERTY[@NAME='duration']")
    return Annotation(steps, "seconds", parse_time(duration) if duration else None)
