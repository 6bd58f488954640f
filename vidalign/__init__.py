"""Tells when each step of an instructional video happens, with no boundaries marked.

Names load on first use, because importing TensorFlow takes seconds and much needs none of it.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Segment": "segments",
    "Step": "segments",
    "Timeline": "segments",
    "cluster_similarity": "ops.similarity",
    "reduced_ctc_loss": "ops.ctc",
    "reduced_ctc_posteriors": "ops.ctc",
    "load": "trained",
    "align": "jobs.align",
    "convert": "jobs.convert",
    "demo": "jobs.demo",
    "evaluate": "jobs.evaluate",
    "export": "jobs.export",
    "extract": "jobs.extract",
    "inspect": "jobs.inspect",
    "mine": "jobs.mine",
    "chapters": "jobs.chapters",
    "predict": "jobs.predict",
    "score": "jobs.score",
    "train": "jobs.train",
}
_PACKAGES = ("decoding", "formats", "layers", "metrics")

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"vidalign.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"vidalign.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vidalign' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_PACKAGES])
