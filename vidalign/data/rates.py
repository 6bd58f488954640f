"""How many feature rows a second a procedure needs."""

from collections.abc import Sequence

from vidalign.formats.media.container import Facts

_RATES = 5.0, 10.0, 15.0, 30.0, 60.0
"""Far apart, so that a few more recordings seldom change the choice."""
_ROWS_PER_STEP = 16
"""In a step of mean length. One a tenth as long still gets a row."""


def rate_for(videos: Sequence[Facts], steps: int) -> float:
    """The lowest that shows the steps, of which the videos hold this many in all."""
    if not all(video.duration for video in videos):
        return _RATES[0]
    wanted = _ROWS_PER_STEP * steps / sum(video.duration or 0 for video in videos)
    filmed = max(video.frame_rate for video in videos)
    return next((rate for rate in _RATES if rate >= min(wanted, 0.95 * filmed)), _RATES[-1])
