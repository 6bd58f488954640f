"""The inputs, the torch peer and the report. Nothing here needs TensorFlow."""

import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from tools.timing import print_header, print_row

CLUSTER = 20


class Case(NamedTuple):
    batch: int
    frames: int
    steps: int
    classes: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self))

    def inputs(self) -> list[np.ndarray]:
        """Labels, logits, both lengths, and a similarity of fixed blocks."""
        random = np.random.default_rng(0)
        joins = np.arange(self.frames) % CLUSTER == 0
        return [
            random.integers(1, self.classes, (self.batch, self.steps), np.int32),
            random.standard_normal((self.batch, self.frames, self.classes), np.float32),
            np.full(self.batch, self.steps, np.int32),
            np.full(self.batch, self.frames, np.int32),
            np.where(joins, random.random((self.batch, self.frames)), np.inf).astype(np.float32),
        ]


CASES = [
    Case(1, 2000, 7, 48),
    Case(32, 2000, 7, 48),
    Case(8, 10000, 20, 19),
    Case(4, 10000, 200, 48),
]


def torch_ctc(case: Case) -> Callable[[], object]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    labels, logits, steps, frames, _ = map(torch.from_numpy, case.inputs())
    logits = logits.transpose(0, 1).contiguous().to(device).requires_grad_()
    arguments = labels.long().to(device), frames, steps

    def call() -> float:
        loss = torch.nn.functional.ctc_loss(logits.log_softmax(2), *arguments, reduction="sum")
        return torch.autograd.grad(loss, logits)[0][0, 0, 0].item()

    return call


def report(times: dict[str, list[float]]) -> None:
    """Prints milliseconds per case, and geometric means of the ratios to torch and the floor."""
    print_header("ms", *(case.name for case in CASES), "Speed over torch", "Time over floor")
    for name, row in times.items():
        faster = statistics.geometric_mean(np.divide(times["torch"][: len(row)], row))
        slower = statistics.geometric_mean(np.divide(row, times["floor"][: len(row)]))
        cells = [f"{ms:.2f}" for ms in row] + ["not run"] * (len(CASES) - len(row))
        print_row([name, *cells, f"{faster:.2f}", f"{slower:.1f}"])
