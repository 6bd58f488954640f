"""CSV and TSV tables of video, step, start and end."""

import csv
import io
import re
from collections.abc import Iterable

from vidalign.errors import InputError, naming
from vidalign.formats import finding
from vidalign.formats.annotation import Annotation
from vidalign.formats.spelling import tidy
from vidalign.formats.times import TIME, parse_time
from vidalign.segments import BACKGROUND, Step, Timeline

_FORMULA_STARTS = tuple("=+-@\t\r'")
_NAMES = {
    "video": ("video", "video id", "video name", "file", "filename", "file name", "clip"),
    "label": ("step", "label", "action", "title", "chapter", "class", "step name"),
    "start": ("start", "begin", "from", "start time", "begin time", "time", "start frame"),
    "end": ("end", "stop", "to", "end time", "stop time", "end frame"),
    "score": ("score",),
    "duration": ("video duration",),
    "unit": ("unit",),
}
_COLUMNS = {name: column for column, names in _NAMES.items() for name in names}
_HEADERLESS = {3: ("label", "start", "end"), 4: ("video", "label", "start", "end")}

Rows = list[tuple[int, list[str]]]
"""Line numbers and cells."""


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(x) if isinstance(x, str) else x for x in r] for r in rows)
    return text.getvalue()


def write(timeline: Timeline) -> str:
    header = "video", "step", "start", "end", "score", "video_duration", "unit"
    steps = [(s.label, round(s.start, 6), round(s.end, 6), s.score) for s in timeline]
    steps = steps or [(BACKGROUND, 0, timeline.duration, None)]
    return to_csv([header, *((timeline.id, *s, timeline.duration, timeline.unit) for s in steps)])


def read(text: str, video: str) -> dict[str, Annotation]:
    """`video` is for a table with no video column. A blank video cell repeats the one above."""
    columns, unit, rows = _layout(text)
    if re.search(r"\d\.\d", joined := _times(columns, rows)) and re.search(r"\d,\d", joined):
        raise InputError("its times mix points and commas; use one decimal mark, and no other")
    found: dict[str, Annotation] = {}
    steps: dict[str, list[Step]] = {}
    for line, cells in rows:
        with naming(f"line {line}"):
            if any(cells[len(columns) :]):
                raise InputError(f"has more cells than the {len(columns)} columns; quote any comma")
            row = {c: _unquoted(cell) for c, cell in zip(columns, cells, strict=False) if cell}
            if [*map(_column, cells)] == columns:
                continue
            if "label" not in row or ("video" in columns and not (steps or "video" in row)):
                raise InputError("has no step, or no video")
            video = finding.listed_id(row["video"]) if "video" in row else video
            start, end = (parse_time(row[c]) if c in row else None for c in ("start", "end"))
            score, duration = (_number(row.get(c)) for c in ("score", "duration"))
            steps.setdefault(video, []).append(Step(row["label"], start, end, score=score))
            if row.get("unit", unit) not in ("seconds", "frames"):
                raise InputError(f"expected the unit seconds or frames, got {row['unit']!r}")
            found[video] = Annotation(steps[video], row.get("unit", unit), duration)
    if not found:
        raise InputError("has a header but no rows")
    return found


def _layout(text: str) -> tuple[list[str | None], str, Rows]:
    """The columns, the unit and the data, under the separator that makes sense of the table."""
    tables = [_split(text, separator) for separator in ",;\t|"]
    headed = []
    for rows in tables:
        for index, (_, cells) in enumerate(rows[:20]):
            columns = [*map(_column, cells)]
            if "label" in columns:
                headed.append(
                    (len([*filter(None, columns)]), -index, columns, cells, rows[index + 1 :])
                )
    if headed:
        *_, columns, names, rows = max(headed, key=lambda entry: entry[:2])
        return columns, _unit(columns, names), rows
    for rows in tables:
        sizes = {len(cells) for _, cells in rows}
        if len(sizes) == 1 and (size := sizes.pop()) in _HEADERLESS:
            timed = [[bool(re.fullmatch(TIME, cell)) for cell in cells] for _, cells in rows]
            if all(row[-2] and row[-1] for row in timed) and not (size == 4 and timed[0][1]):
                return [*_HEADERLESS[size]], "seconds", rows
    raise InputError("expected a header row with a step column, such as video,step,start,end")


def _unit(columns: list[str | None], names: list[str]) -> str:
    known = [column for column in columns if column]
    if len({*known}) < len(known):
        raise InputError(f"two of the columns {names} mean the same; rename one")
    for name, column in zip(names, columns, strict=True):
        is_time = re.search(r"start|end\b|begin", name, re.I)
        if (column is None and is_time) or (is_time and re.search(r"\b(ms|min)", name, re.I)):
            raise InputError(f"cannot use the column {name!r}; give start and end in seconds")
    timed = " ".join(name for name, c in zip(names, columns, strict=True) if c in ("start", "end"))
    return "frames" if "frame" in timed.lower() else "seconds"


def _split(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []
    return [(line, cells) for line, cells in rows if any(cells)]


def _column(name: str) -> str | None:
    words = re.sub(r"\(.*\)|\[.*\]|\b(s|secs?|seconds)$", "", name.lower().replace("_", " "))
    return _COLUMNS.get(tidy(words))


def _times(columns: list[str | None], rows: Rows) -> str:
    cells = (pair for _, row in rows for pair in zip(columns, row, strict=False))
    return " ".join(cell for column, cell in cells if column in ("start", "end"))


def _unquoted(cell: str) -> str:
    return cell[1:] if cell[0] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _number(cell: str | None) -> float | None:
    try:
        return None if cell is None else float(cell.replace(",", "."))
    except ValueError as error:
        raise InputError(f"expected a number, got {cell!r}") from error
