"""Feature arrays, saved as (frames, width) or as (width, frames)."""

import collections
import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vidalign import limits
from vidalign.errors import InputError
from vidalign.formats import files, finding, sidecar

LAYOUTS = ("auto", "time_first", "time_last")

_SAMPLE = 256
_CLEAR_LEAD = 0.15
"""By how much neighbours must correlate better along one axis for that axis to be time."""


def find(source: files.PathLike, prefer_videos: bool = False) -> dict[str, Path]:
    """Each video's array or video file. Where it has both, the array, unless told otherwise."""
    paths = finding.list_files(source, (".npy", ".txt", *finding.VIDEO_SUFFIXES))
    # Text counts as features only on its own: beside arrays or videos, it is their step lists.
    paths = [path for path in paths if path.suffix.lower() != ".txt"] or paths
    arrays, videos = (
        finding.by_id((finding.file_id(p), p, p) for p in paths if is_array(p) == wanted)
        for wanted in (True, False)
    )
    return dict(sorted((arrays | videos if prefer_videos else videos | arrays).items()))


def is_array(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".txt")


def open_array(source: Path | np.ndarray) -> np.ndarray:
    """The array as it was saved. A file is mapped, not read."""
    try:
        array = _load(source) if isinstance(source, Path) else source
    except (ValueError, OSError) as error:
        raise InputError(f"is not a whole array of numbers ({error})") from error
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"expected a 2-D array of numbers, got {array.dtype} {array.shape}")
    return array


def _load(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return np.lib.format.open_memmap(path, "r")
    table = np.loadtxt(files.read_text(path).splitlines(), np.float32, ndmin=2)
    # Breakfast's text features start each row with the frame's number.
    numbered = table.shape[1] == 65 and np.median(np.diff(table[:, 0])) == 1
    return table[:, 1:] if numbered else table


def smooth_axis(array: np.ndarray) -> int | None:
    """The axis that is clearly time: neighbouring frames are alike, and channels are not."""
    block = np.nan_to_num(array[:_SAMPLE, :_SAMPLE].astype(float), posinf=0, neginf=0)
    if min(block.shape) < 4:
        return None
    block -= block.mean(axis=0)
    block -= block.mean(axis=1, keepdims=True)
    likeness = np.array([(x[1:] * x[:-1]).sum() for x in (block, block.T)])
    likeness = (likeness / max((block**2).sum(), 1e-300)).clip(0)
    margin = max(_CLEAR_LEAD, likeness.min(), 4 / block.size**0.5)
    return int(likeness.argmax()) if np.ptp(likeness) > margin else None


@dataclasses.dataclass(frozen=True)
class Layout:
    """What a set of feature arrays have in common."""

    width: int
    time_axis: int | None = None
    """Settles square arrays, whose shape cannot."""
    stated: bool = False

    @classmethod
    def infer(
        cls,
        sources: Mapping[str, Path],
        layout: str = "auto",
        width: int | None = None,
        frames: Mapping[str, float] | None = None,
    ) -> "Layout":
        """Works out the width, unless given. `frames` holds the videos' label counts, if known."""
        if layout not in LAYOUTS:
            raise InputError(f"expected a layout from {LAYOUTS}, got {layout!r}")
        if layout == "auto" and all(
            path.with_suffix(sidecar.SUFFIX).exists() for path in sources.values()
        ):
            layout = "time_first"
        shapes, faults = {}, []
        for video, source in sources.items():
            try:
                shapes[video] = open_array(source).shape
            except InputError as error:
                faults.append(f"{video}: {error}")
        if not shapes:
            raise InputError("\n".join(faults))
        if layout != "auto":
            axis = LAYOUTS.index(layout) - 1
            widths = collections.Counter(shape[1 - axis] for shape in shapes.values())
            return cls(width or widths.most_common(1)[0][0], axis, stated=True)
        width = width or _shared_width(shapes, sources, frames or {})
        axes = {int(a == width) for a, b in shapes.values() if a != b and width in (a, b)}
        return cls(width, axes.pop() if len(axes) == 1 else None)

    def orient(self, array: np.ndarray) -> np.ndarray:
        """A (frames, width) view."""
        axes = [axis for axis in (0, 1) if array.shape[1 - axis] == self.width]
        if self.stated or (len(axes) == 2 and self.time_axis is not None):
            axes = [axis for axis in axes if axis == self.time_axis]
        elif axes and (smooth := smooth_axis(array)) is not None:
            if smooth not in axes:
                raise InputError(
                    f"expected features {self.width} wide, but in shape {array.shape} that axis "
                    "looks like time; if it is not, pass --layout"
                )
            axes = [smooth]
        if not axes:
            raise InputError(f"expected features {self.width} wide, got shape {array.shape}")
        if len(axes) == 2:
            raise InputError(_ambiguous(array.shape))
        limits.check(array.shape[axes[0]], limits.FRAMES, "frames")
        limits.check(self.width, limits.FEATURE_WIDTH, "feature channels")
        return array.T if axes[0] else array

    def read(self, source: Path | np.ndarray) -> np.ndarray:
        """(frames, width), with every value usable."""
        features = self.orient(open_array(source))
        _check_finite(features)
        return features


def shared_layout(paths: Mapping[str, Path], layout: str, width: int | None) -> Layout | None:
    """The layout of those files that are arrays, if any are."""
    arrays = {video: path for video, path in paths.items() if is_array(path)}
    return Layout.infer(arrays, layout, width) if arrays else None


def seconds_of(rows: int, fps: float | None) -> float:
    if fps is None:
        raise InputError("chapters are in seconds, but the frame rate is unknown; pass --fps")
    return rows / fps


def _check_finite(features: np.ndarray) -> None:
    """Refuses NaN, infinity, and values whose squares would overflow float32."""
    if features.dtype == np.float16:  # NumPy is far slower with halves than with their bits.
        usable = (features.view(np.uint16) & 0x7C00).max() != 0x7C00
    else:
        values = features.ravel("K")
        with np.errstate(all="ignore"):
            usable = features.dtype.kind != "f" or values @ values < 1e30
    if not usable:
        frame = np.nan_to_num(np.abs(features, dtype=float), nan=np.inf).max(axis=1).argmax()
        raise InputError(f"the features hold NaN, infinite or huge values, as at frame {frame}")


def _shared_width(
    shapes: Mapping[str, tuple[int, ...]],
    sources: Mapping[str, Path],
    frames: Mapping[str, float],
) -> int:
    """The size that most arrays share. Where the other could be it too, the data decides."""
    sizes = collections.Counter(size for shape in shapes.values() for size in set(shape))
    (first, first_count), *others = sizes.most_common(2)
    if not others or others[0][1] * 2 < len(shapes):
        return first
    votes: collections.Counter[int] = collections.Counter()
    for video, shape in list(shapes.items())[:20]:
        labelled = [axis for axis in (0, 1) if abs(shape[axis] - frames.get(video, -9)) <= 5]
        axis = labelled[0] if len(labelled) == 1 else smooth_axis(open_array(sources[video]))
        if axis is not None:
            votes[shape[1 - axis]] += 1
    if votes:
        return votes.most_common(1)[0][0]
    if first_count > others[0][1]:
        return first
    video = next(iter(shapes))
    raise InputError(f"{video}: {_ambiguous(shapes[video])}")


def _ambiguous(shape: tuple[int, ...]) -> str:
    return f"cannot tell which axis of shape {shape} is time; pass --layout=time_first or time_last"
