"""Each figure comes from its own process, so that start-up and peak memory are the verb's own."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from absl import app, flags

from tools.benchmark.cases import CASES, prepare
from vidalign.cli.main import main as command_line

_VERBS = flags.DEFINE_list("verbs", None, "The verbs to time. Default: all.")
_CHILD = flags.DEFINE_list("child", None, "Internal: a case's number, its folder and a start time.")


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _measure(number: str, place: str, started: str) -> None:
    """The command line from a cold start; then, with everything loaded, Python and the floor."""
    import vidalign

    case, folder = CASES[int(number)], Path(place)
    arguments = case.arguments(folder)
    command_line([case.verb, *(f"--{name}={value}" for name, value in arguments.items())])
    cold = time.time() - float(started)
    status = Path("/proc/self/status")  # On Linux, getrusage would count the parent's peak too.
    peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3 if status.exists() else 0
    shutil.rmtree(folder / "output", ignore_errors=True)
    warm = _seconds(lambda: getattr(vidalign, case.verb)(**arguments))
    shutil.rmtree(folder / "output", ignore_errors=True)
    (folder / "times.json").write_text(
        json.dumps([cold, warm, _seconds(lambda: case.run_floor(folder)), peak])
    )


def main(_: list[str]) -> None:
    if _CHILD.value:
        return _measure(*_CHILD.value)
    print("| Verb | Input at 1x | Command s | Python s | Peak MB | Floor | Python over floor |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "small"), Path(scratch, "large")]
        for folder, scale in zip(folders, (1, 10), strict=True):
            prepare(folder, scale)
        for number, case in enumerate(CASES):
            if case.verb not in (_VERBS.value or [case.verb]):
                continue
            rows = []
            for folder in folders:
                child = [
                    sys.executable,
                    "-m",
                    __package__,
                    f"--child={number},{folder},{time.time()}",
                ]
                subprocess.run(child, check=True, capture_output=True)
                cold, warm, floor, peak = json.loads((folder / "times.json").read_text())
                ratio = f"{warm / floor:.1f}" if case.floor else ""
                rows.append([f"{cold:.1f}", f"{warm:.2f}", f"{peak:.0f}", ratio])
            cold, warm, peak, ratio = (
                " / ".join(filter(None, pair)) for pair in zip(*rows, strict=True)
            )
            print(
                "|",
                " | ".join([case.verb, case.input, cold, warm, peak, case.floor, ratio]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    app.run(main)
