"""Timing that is fair on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping


def milliseconds(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each call's median time. They take turns, so that a busy spell slows them all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        call()  # The first traces and compiles.
    for _ in range(rounds):
        for name, call in calls.items():
            deadline = time.perf_counter() + 0.2
            while (start := time.perf_counter()) < deadline:
                call()
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(taken) for name, taken in times.items()}


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---"] * len(titles))


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
