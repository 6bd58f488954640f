"""Exact decoding, with the steps given or under a model of their order."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from vidalign.decoding.durations import Durations
from vidalign.decoding.order import StepOrder
from vidalign.decoding.pins import step_windows
from vidalign.decoding.viterbi import EDGE, JUNCTION, Graph, best_path
from vidalign.errors import InputError
from vidalign.segments import Segment, Step, Timeline

_TIMING_TRUST = 0.6
"""With the steps given, the scores need not outweigh an order model, so durations count more."""


def align(
    log_probs: np.ndarray,
    steps: Sequence[int | Step],
    durations: Durations | None = None,
    background: int | None = None,
    advice: np.ndarray | None = None,
) -> Timeline:
    """Times the given steps, one segment each, and says in `fit` how well they suit the video.

    Args:
        log_probs: (frames, classes).
        steps: class ids, or Steps whose labels are class ids and whose times are in frames.
            The result meets every time given.
        durations: how long steps and gaps last. Without it, every length is as good.
        background: the class that may fill gaps around the steps. Without it there are none.
        advice: (frames, classes) log weights that sway the timing, but not the scores or `fit`.
    """
    listed = [step if isinstance(step, Step) else Step(int(step)) for step in steps]
    probs = probabilities(log_probs)
    if not all(0 <= step.label < probs.shape[1] for step in listed):
        raise InputError(f"expected steps from 0 to {probs.shape[1] - 1}, one per score column")
    chain = Graph(
        [step.label for step in listed],
        [(*pair, 0.0) for pair in itertools.pairwise([EDGE, *range(len(listed)), EDGE])],
        step_windows(listed, len(probs)),
    )
    scores = log_probs if durations is None else even_out(log_probs, chain.classes, background)
    if advice is not None:
        scores = scores + advice
    timeline = scored(_decode(scores, chain, durations, background, _TIMING_TRUST), probs)
    best = probs.max(axis=1)
    fits = [(s.score or 0) / best[int(s.start) : int(s.end)].mean() for s in timeline]
    return timeline.replace(fit=min(float(np.mean(fits or [1])), 1.0))


def segment(
    log_probs: np.ndarray,
    order: StepOrder,
    durations: Durations | None = None,
    background: int | None = None,
) -> Timeline:
    """Finds which steps happen, and when. The other arguments are those of `align`."""
    probs = probabilities(log_probs)
    return scored(_decode(log_probs, order.graph, durations, background, 1), probs)


def even_out(log_probs: np.ndarray, steps: Sequence[int], background: int | None) -> np.ndarray:
    """Divides each listed step's scores by how much the model favours it in this video.

    They all happen, so a step that scores low throughout is being overlooked.
    """
    scores, listed = np.array(log_probs, float), [c for c in {*steps} if c != background]
    if listed:
        favour = probabilities(scores).mean(axis=0)[listed] + 1e-30
        scores[:, listed] -= np.log(favour / favour.mean() + 0.05)
    return scores


def probabilities(log_probs: np.ndarray) -> np.ndarray:
    log_probs = np.asarray(log_probs, float)
    if log_probs.ndim != 2 or not log_probs.size:
        raise InputError(f"expected scores of shape (frames, classes), got {log_probs.shape}")
    top = log_probs.max(axis=1, keepdims=True)
    if not np.isfinite(top).all():
        raise InputError("the scores hold NaN, +inf, or a frame with no possible class")
    weights = np.exp(log_probs - top)
    return weights / weights.sum(axis=1, keepdims=True)


def scored(segments: Sequence[Segment], probs: np.ndarray) -> Timeline:
    """A segment's confidence is the mean probability of its class."""
    means = [float(probs[int(s.start) : int(s.end), s.label].mean()) for s in segments]
    pairs = zip(segments, means, strict=True)
    return Timeline([Segment(s.start, s.end, s.label, mean) for s, mean in pairs], len(probs))


def _decode(
    log_probs: np.ndarray,
    graph: Graph,
    durations: Durations | None,
    background: int | None,
    trust: float,
) -> list[Segment]:
    scores, table = np.asarray(log_probs, float), None
    if durations is not None:
        scores = durations.weigh(scores, trust, background)
        table = durations.table(len(scores), background)
    full = graph if background is None else _with_gaps(graph, len(scores), background, durations)
    path, _ = best_path(scores, full, table)
    steps = len(graph.classes)
    return [Segment(start, end, graph.classes[s]) for s, start, end in path if s < steps]


def _with_gaps(graph: Graph, frames: int, background: int, durations: Durations | None) -> Graph:
    """Adds an optional background state at the start, and after each step."""
    classes, arcs = list(graph.classes), []
    label = {EDGE: None, **dict(enumerate(graph.classes))}
    gap_after: dict[int, int] = {}
    for source, target, weight in graph.arcs:
        if label[source] == JUNCTION or background in (label[source], label[target]):
            arcs.append((source, target, weight))
            continue
        if source not in gap_after:
            gap_after[source] = len(classes)
            classes.append(background)
            arcs.append((source, gap_after[source], 0.0))
        chance = 0.5
        if durations is not None:
            at_edge = EDGE in (source, target)
            chance = durations.edge_gap_chance if at_edge else durations.inner_gap_chance
        arcs.append((gap_after[source], target, weight + math.log(chance)))
        arcs.append((source, target, weight + math.log1p(-chance)))
    if graph.windows is None:
        return Graph(classes, arcs)
    anywhere = np.tile([0, frames], (len(gap_after), 2))
    return Graph(classes, arcs, np.vstack([graph.windows, anywhere]))
