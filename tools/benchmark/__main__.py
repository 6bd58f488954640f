"""This process loads no large library, since Linux counts its memory in each child's peak."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from absl import app, flags

from tools.benchmark.cases import CASES, Case
from tools.timing import print_header, print_row

_VERBS = flags.DEFINE_list("verbs", None, "The verbs to time. Default: all.")

_SCALES, _ROUNDS = (1, 10), 3
_BARE_START = "import gc; gc.disable(); import {}; gc.freeze()"


def _python(*arguments: str) -> tuple[float, float]:
    """A new process's seconds, from start to exit, and its peak megabytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen([sys.executable, *arguments], stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _command(case: Case, folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder / "output", ignore_errors=True)
    given = (f"--{name}={value}" for name, value in case.arguments(folder).items())
    return _python("-m", "vidalign", case.verb, *given)


def _cells(case: Case, folder: Path) -> list[str]:
    _python("-m", "tools.benchmark.warm", str(CASES.index(case)), str(folder))
    call, floor = json.loads((folder / "times.json").read_text())
    bare = _BARE_START.format(case.library)
    rounds = [(*_command(case, folder), _python("-c", bare)[0]) for _ in range(_ROUNDS)]
    command, peak, start = map(statistics.median, zip(*rounds, strict=True))
    ratios = command / (start + floor), call / floor
    return [f"{command:.1f}", f"{ratios[0]:.1f}", f"{peak:.0f}", f"{call:.2f}", f"{ratios[1]:.1f}"]


def main(_: list[str]) -> None:
    figures = "Command s", "Over floor", "Peak MB", "Python s", "Over floor"
    print_header("Verb", "Input at 1x", "Floor", *figures)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(scale)) for scale in _SCALES]
        for folder in folders:
            _python("-m", "tools.benchmark.inputs", str(folder), folder.name)
        for case in CASES:
            if _VERBS.value is None or case.verb in _VERBS.value:
                columns = [_cells(case, folder) for folder in folders[: None if case.scales else 1]]
                pairs = map(" / ".join, zip(*columns, strict=True))
                print_row([case.verb, case.input, case.floor, *pairs])


if __name__ == "__main__":
    app.run(main)
