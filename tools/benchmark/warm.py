"""Times one case's Python call and its floor, with every library loaded: warm CASE FOLDER."""

import json
import shutil
import sys
from pathlib import Path

import vidalign
from tools.benchmark.cases import CASES
from tools.benchmark.floors import FLOORS
from tools.timing import milliseconds


def main(number: str, place: str) -> None:
    case, folder = CASES[int(number)], Path(place)
    arguments = case.arguments(folder)

    def call() -> None:
        shutil.rmtree(folder / "output", ignore_errors=True)
        getattr(vidalign, case.verb)(**arguments)

    times = milliseconds({"call": call, "floor": lambda: FLOORS[case.floor](**arguments)}, rounds=3)
    (folder / "times.json").write_text(json.dumps([ms / 1000 for ms in times.values()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
