"""Times `extract` beside the usual loop: OpenCV reads every frame, and torch runs the network.

python -m tools.benchmark_extract --video=720p.mp4
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import torch
import transformers
from absl import app, flags

import vidalign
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


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(_: list[str]) -> None:
    path, backbone = Path(_VIDEO.value), backbones.shared_backbone(backbones.DEFAULT)
    sizes = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
    peer = transformers.ResNetModel(transformers.ResNetConfig(**sizes)).eval()
    peer(torch.zeros(16, 3, 224, 224))
    batches: list = []
    times = {
        "decode only": seconds(
            lambda: batches.extend(extraction.read_clips(path, backbone, backbone.fps))
        )
    }
    backbone.features(batches[0])
    times["network only"] = seconds(lambda: extraction.features_of(batches, backbone))
    with tempfile.TemporaryDirectory() as output:
        times["extract"] = seconds(lambda: vidalign.extract(path, output))
    times["usual loop"] = seconds(lambda: usual_loop(path, peer, backbone.fps))
    print("| | Seconds | x real time | Time over extract's |\n| --- | --- | --- | --- |")
    for name, taken in times.items():
        speed = (probe(path).duration or 0) / taken
        print(f"| {name} | {taken:.2f} | {speed:.1f} | {taken / times['extract']:.2f} |")


if __name__ == "__main__":
    app.run(main)
