"""Each side is imported only when used, since a host may have just one of TensorFlow and JAX."""

import collections
from pathlib import Path

from absl import app, flags

from tools.loss_benchmark.cases import CASES, report, torch_ctc
from tools.timing import milliseconds

_EXPORT = flags.DEFINE_string("export", None, "Write the programs here as StableHLO, and stop.")
_REPLAY = flags.DEFINE_string("replay", None, "Check and time exported programs under JAX.")


def main(_: list[str]) -> None:
    if _REPLAY.value:
        from tools.loss_benchmark import replay
    else:
        from tools.loss_benchmark import programs
    if _EXPORT.value:
        programs.export(Path(_EXPORT.value))
        return
    times = collections.defaultdict(list)
    for case in CASES:
        calls = replay.calls(Path(_REPLAY.value), case) if _REPLAY.value else programs.calls(case)
        for name, taken in milliseconds({**calls, "torch": torch_ctc(case)}).items():
            times[name].append(taken)
    report(times)


if __name__ == "__main__":
    app.run(main)
