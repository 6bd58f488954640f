"""The note that `extract` leaves beside each array, with its frame rate and backbone."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path

from vidalign.errors import InputError, naming
from vidalign.formats import files

FORMAT = 1
SUFFIX = ".extract.json"


@dataclasses.dataclass(frozen=True)
class Sidecar:
    backbone: str
    fps: float
    video_frame_rate: float
    video_stamp: list[int]
    """The video file's size and modification time."""

    @classmethod
    def read(cls, array: Path) -> "Sidecar | None":
        path = array.with_suffix(SUFFIX)
        if not (path.is_file() and array.is_file()):
            return None
        with naming(path):
            try:
                document = files.parse_json(files.read_text(path))
                if document.pop("format") != FORMAT:
                    raise InputError("is from a newer vidalign")
                return cls(**document)
            except (KeyError, TypeError, AttributeError) as error:
                raise InputError("is damaged; delete it and extract again") from error

    def write(self, array: Path) -> None:
        files.write_text(array.with_suffix(SUFFIX), json.dumps({"format": FORMAT, **vars(self)}))


def shared_origin(arrays: Mapping[str, Path], fps: float | None) -> tuple[str | None, float | None]:
    """The one backbone and frame rate of these arrays. `fps` is what the user gave, if anything."""
    if fps is not None and not 0 < fps < 1e6:
        raise InputError(f"expected a positive frame rate, got {fps}")
    notes = {video: Sidecar.read(path) for video, path in arrays.items()}
    origins = {(note.backbone, note.fps): video for video, note in notes.items() if note}
    if len(origins) > 1:
        kinds = " but ".join(f"{v} with {b} at {rate:g} fps" for (b, rate), v in origins.items())
        raise InputError(f"expected features of one kind, yet {kinds} were extracted")
    for (backbone, rate), video in origins.items():
        if fps not in (None, rate):
            raise InputError(f"{video}: was extracted at {rate:g} fps, not {fps:g}")
        return backbone, rate
    return None, fps
