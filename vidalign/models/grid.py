"""A video's speech and picture on one grid of positions, with the cues that suggest a boundary."""

import dataclasses
import re
from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from vidalign.segments import Segment, Timeline

POSITIONS_PER_CHAPTER = 30
MOST_POSITIONS = 2048
"""Bounds attention's memory. The positions only get longer past about 70 chapters."""

_SCALES = (2, 5, 12, 30)
"""In positions: how far before and after a point its change is measured."""
_HIGHEST = 12
_OPENERS = (
    re.compile(r"(\w+\W+){0,2}(now|next|let's|finally)\b", re.I),
    re.compile(r"(so|okay|ok|all right|alright)\b", re.I),
)
CHANGE_CUES = 2 * len(_SCALES)
"""The first cues are the change in the speech at each scale, and then in the picture."""
CUES = CHANGE_CUES + 2 + len(_OPENERS) + 4


@dataclasses.dataclass(frozen=True)
class Grid:
    size: int
    duration: float
    passages: Sequence[Segment] = ()
    features: np.ndarray | None = None
    fps: float | None = None

    @classmethod
    def size_for(cls, chapters: float) -> int:
        return int(np.clip(round(POSITIONS_PER_CHAPTER * chapters), 8, MOST_POSITIONS))

    @property
    def spacing(self) -> float:
        return self.duration / self.size

    def positions(self, segments: Sequence[Segment]) -> np.ndarray:
        """The position whose start is nearest to each segment's."""
        starts = np.array([segment.start for segment in segments]) / self.spacing
        return starts.round().clip(0, self.size - 1).astype(np.int32)

    def picture(self) -> np.ndarray:
        """(size, width): the mean features of each position."""
        assert self.features is not None
        assert self.fps is not None
        edges = (np.arange(self.size + 1) * self.spacing * self.fps).round().astype(int)
        starts = edges[:-1].clip(max=len(self.features) - 1)
        spans = zip(starts, np.maximum(edges[1:], starts + 1), strict=True)
        return np.array([self.features[a:b].mean(axis=0, dtype=np.float32) for a, b in spans])

    def cues(self, vectors: np.ndarray | None) -> np.ndarray:
        """(size, CUES), given the passages' embeddings. A missing side's cues are zero."""
        speech, picture = np.zeros((2, self.size, len(_SCALES)))
        spoken = np.zeros((self.size, 2 + len(_OPENERS)))
        if vectors is not None and len(self.passages) > 1:
            places, topics = self.positions(self.passages), np.zeros((self.size, vectors.shape[1]))
            words = np.array([[len(passage.label.split())] for passage in self.passages])
            np.add.at(topics, places, (vectors - vectors.mean(axis=0)) * np.sqrt(words))
            speech = _change(topics, _angle)
            for place, before, passage in zip(
                places[1:], self.passages, self.passages[1:], strict=False
            ):
                pause = np.log1p(np.clip(passage.start - before.end, 0, 10))
                opens = [bool(opener.match(passage.label)) for opener in _OPENERS]
                spoken[place] = np.maximum(spoken[place], [1, pause, *opens])
        if self.features is not None:
            means = self.picture()
            picture = _change(means - means[0], _distance)
        # Introductions and closing words are short.
        index = np.arange(self.size)
        edges = [np.exp(-d / reach) for d in (index, self.size - index) for reach in (4, 15)]
        return np.column_stack([speech, picture, spoken, *edges]).astype(np.float32)

    def timeline(self, cuts: Sequence[int]) -> Timeline:
        """Moves each cut to the sharpest change of picture, or the start of speech, near it."""
        times = [self._snapped(cut * self.spacing) for cut in cuts]
        inside = sorted({time for time in times if 0 < time < self.duration})
        return Timeline.from_cuts([0.0, *inside, self.duration]).replace(fps=self.fps)

    def _snapped(self, time: float) -> float:
        low, high = time - self.spacing * 0.99, time + self.spacing * 0.99
        if self.features is not None and self.fps:
            first = max(int(np.ceil(low * self.fps)), 1)
            near = self.features[first - 1 : int(high * self.fps) + 1].astype(np.float32)
            jumps = np.square(np.diff(near, axis=0)).sum(axis=1)
            if len(jumps) and (not self.passages or jumps.max() > 9 * np.median(jumps)):
                return float((first + jumps.argmax()) / self.fps) if jumps.any() else time
        starts = [passage.start for passage in self.passages if low <= passage.start <= high]
        return min(starts, key=lambda start: abs(start - time), default=time)


def _change(rows: np.ndarray, unlike: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """How unlike what comes before each position is to what comes after, against the usual."""
    distance, found = np.arange(len(rows))[:, None] - 0.5 - np.arange(len(rows)), []
    for scale in _SCALES:
        weights = np.exp(-np.abs(distance) / scale)
        sides = np.tril(weights, -1)[1:], np.triu(weights)[1:]
        change = unlike(*(side @ rows / side.sum(axis=1, keepdims=True) for side in sides))
        change -= np.median(change)
        # The median deviation is not inflated by the peaks, so a clean cut stands far out.
        change /= 1.48 * np.median(np.abs(change)) + 0.01 * np.abs(change).max() + 1e-9
        # High peaks are scaled down whole, since clipping would blur where they are.
        peaks = maximum_filter1d(change, 4 * scale + 1)
        found.append(np.append(0, change / np.maximum(peaks / _HIGHEST, 1)).clip(-4))
    return np.stack(found, axis=1)


def _angle(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For speech, whose amount varies from place to place."""
    sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return 1 - (before * after).sum(axis=1) / sizes.clip(1e-300)


def _distance(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.square(before - after).sum(axis=1)
