"""Times a training step of each encoder beside the same network in torch with its CTC.

    python -m tools.benchmark_encoders

Both sides have a blank, no dropout and their fused Adam, so they do the same sums.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import torch
from absl import app
from torch import nn

import vidalign
from tools.timing import milliseconds, print_header, print_row
from vidalign import layers
from vidalign.training.optimizers import FusedAdam

CLASSES, STEPS = 48, 7


class Dilated(nn.Module):
    def __init__(self, channels: int, width: int, depth: int) -> None:
        super().__init__()
        self.project = nn.Linear(channels, width)
        self.convs = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=2**i, dilation=2**i) for i in range(depth)
        )

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        hidden = self.project(rows).relu().mT
        for conv in self.convs:
            hidden = hidden + conv(hidden).relu()
        return hidden.mT


class Separable(nn.Module):
    def __init__(self, channels: int, width: int, depth: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(c, c, 5, padding=2, groups=c, bias=False),
                nn.Conv1d(c, width, 1, bias=False),
            )
            for c in [channels] + [width] * (depth - 1)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(depth))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        hidden = rows.mT
        for conv, norm in zip(self.convs, self.norms, strict=True):
            update = conv(hidden)
            hidden = norm(update + hidden if update.shape == hidden.shape else update).relu()
        return hidden.mT


class Recurrent(nn.LSTM):
    def __init__(self, channels: int, units: int) -> None:
        super().__init__(channels, units, batch_first=True, bidirectional=True)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return super().forward(rows)[0]


def transformer(channels: int, width: int, depth: int, heads: int) -> nn.Module:
    block = nn.TransformerEncoderLayer(width, heads, 4 * width, dropout=0, batch_first=True)
    return nn.Sequential(nn.Linear(channels, width), nn.TransformerEncoder(block, depth))


_COMPACT, _PAPER = (4, 256, 256), (1, 256, 2048)
CASES: dict[str, tuple[Any, Any, tuple[int, ...], tuple[int, ...]]] = {
    "dilated": (layers.DilatedConvStack, Dilated, (64, 5), _COMPACT),
    "blstm": (layers.BLSTM, Recurrent, (64,), _COMPACT),
    "conv": (layers.SeparableConvStack, Separable, (64, 4), _COMPACT),
    "transformer": (layers.TransformerEncoder, transformer, (64, 2, 4), _COMPACT),
    "blstm, paper's size": (layers.BLSTM, Recurrent, (1024,), _PAPER),
    "conv, paper's size": (layers.SeparableConvStack, Separable, (1536, 15), _PAPER),
    "transformer, paper's size": (layers.TransformerEncoder, transformer, (512, 6, 8), _PAPER),
}


def our_step(encoder: keras.Layer, rows: np.ndarray, steps: np.ndarray, xla: bool) -> Callable:
    classify, optimizer = keras.layers.Dense(CLASSES), FusedAdam(1e-4)
    encoder.build(rows.shape)
    classify.build((None, None, encoder.width))
    variables = encoder.trainable_variables + classify.trainable_variables
    optimizer.build(variables)

    @tf.function(jit_compile=xla, autograph=False)
    def step(rows: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            mask = tf.sequence_mask(length, rows.shape[1])
            logits = classify(encoder(rows, mask=mask, training=True))
            counts = [STEPS] * len(steps)
            loss = vidalign.reduced_ctc_loss(steps, logits, counts, length, blank_index=0)
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    arguments = tf.constant(rows), tf.constant([rows.shape[1]] * len(rows))
    return lambda: step(*arguments).numpy()


def torch_step(network: nn.Module, rows: np.ndarray, steps: np.ndarray) -> Callable:
    optimizer = torch.optim.Adam(network.parameters(), 1e-4, fused=True)
    inputs, labels = torch.from_numpy(rows), torch.from_numpy(steps)
    lengths = [rows.shape[1]] * len(rows), [STEPS] * len(rows)

    def step() -> None:
        optimizer.zero_grad()
        log_probs = network(inputs).log_softmax(2).transpose(0, 1)
        nn.functional.ctc_loss(log_probs, labels, *lengths).backward()
        optimizer.step()

    return step


def _product_rate() -> float:
    """The multiply-adds a millisecond that TensorFlow reaches on large matrices."""
    square = tf.random.normal([2048, 2048])
    return 2048**3 / milliseconds({"product": lambda: square @ square})["product"]


def main(_: list[str]) -> None:
    titles = "Graph ms", "XLA ms", "torch ms", "Graph's speed over torch", "Products alone, ms"
    print_header("Encoder", "Batch x rows x width", *titles)
    random, rate = np.random.default_rng(0), _product_rate()
    for name, (ours, theirs, sizes, shape) in CASES.items():
        rows = random.standard_normal(shape, np.float32)
        steps, encoder = random.integers(1, CLASSES, (shape[0], STEPS)), ours(*sizes)
        peer = nn.Sequential(theirs(shape[2], *sizes), nn.Linear(encoder.width, CLASSES))
        contenders = {
            "graph": our_step(encoder, rows, steps, xla=False),
            "xla": our_step(ours(*sizes), rows, steps, xla=True),
            "torch": torch_step(peer, rows, steps),
        }
        times = milliseconds(contenders, rounds=9)
        # Each weight meets each row once forwards and twice backwards.
        floor = 3 * encoder.count_params() * shape[0] * shape[1] / rate
        cells = *(f"{ms:.1f}" for ms in times.values()), f"{times['torch'] / times['graph']:.2f}"
        print_row([name, " x ".join(map(str, shape)), *cells, f"{floor:.1f}"])


if __name__ == "__main__":
    app.run(main)
