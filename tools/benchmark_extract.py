"""Times `extract` beside the usual loop: OpenCV reads every frame, and torch runs the network.

python -m tools.benchmark_extract --video=720p.mp4
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import torch
import transformers
from absl import app, flags

import vidalign
from tools.timing import milliseconds, print_header, print_row
from vidalign.data import extraction
from vidalign.formats.media.container import probe
from vidalign.pretrained import backbones

_VIDEO = flags.DEFINE_string("video", None, "The video to time.", required=True)


def usual_loop(path: Path, network: torch.nn.Module, fps: float) -> None:
    """Batched like ours, so that the network is not what holds it back."""
    capture, batch, index = cv2.VideoCapture(str(path)), [], 0
    every = round(capture.get(cv2.CAP_PROP_FPS) / fps)
    while True:
        found, frame = capture.read()
        if found and index % every == 0:
            batch.append(
                torch.from_numpy(cv2.cvtColor(cv2.resize(frame, (224, 224)), cv2.COLOR_BGR2RGB))
            )
        index += 1
        if len(batch) == 16 or (batch and not found):
            with torch.inference_mode():
                network((torch.stack(batch).permute(0, 3, 1, 2).contiguous() / 255 - 0.45) / 0.225)
            batch = []
        if not found:
            return


def main(_: list[str]) -> None:
    path, backbone = Path(_VIDEO.value), backbones.shared_backbone(backbones.STILL)
    sizes = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
    peer = transformers.ResNetModel(transformers.ResNetConfig(**sizes)).eval()
    batches = list(extraction.read_clips(path, backbone, backbone.fps))

    def extract() -> None:
        with tempfile.TemporaryDirectory() as output:
            vidalign.extract(path, output, backbone=backbones.STILL)

    contenders: dict[str, Callable[[], object]] = {
        "decode only": lambda: list(extraction.read_clips(path, backbone, backbone.fps)),
        "network only": lambda: extraction.features_of(batches, backbone),
        "extract": extract,
        "usual loop": lambda: usual_loop(path, peer, backbone.fps),
    }
    times = {name: ms / 1000 for name, ms in milliseconds(contenders).items()}
    print_header("", "Seconds", "x real time", "Time over extract's")
    for name, taken in times.items():
        speed = (probe(path).duration or 0) / taken
        print_row([name, f"{taken:.2f}", f"{speed:.1f}", f"{taken / times['extract']:.2f}"])


if __name__ == "__main__":
    app.run(main)
