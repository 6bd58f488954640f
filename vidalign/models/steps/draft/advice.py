"""Keeps the draft with a run, as a second opinion on where the listed steps lie.

A network that has seen a few people is sure of itself on a new one, and often wrong. The draft
is less exact, but its errors are others.
"""

import dataclasses
from typing import Any

import keras
import numpy as np

from vidalign.models.steps.draft.looks import Looks, Tally
from vidalign.models.steps.draft.model import Model, Trust
from vidalign.models.steps.draft.pace import Pace
from vidalign.models.steps.draft.recording import Recording
from vidalign.models.steps.draft.search import Draft

_WEIGHT, _FLOOR = 0.4, 0.01
_MOST_CELLS = 2_000_000
"""Rows x steps. Past this, the lattice would take gigabytes, and the network decides alone."""


@dataclasses.dataclass(frozen=True)
class Advisor:
    draft: Draft
    reliance: float
    """From 0 to 1: how much of what the network knows, it learned from the draft."""

    def advice(self, recording: Recording, classes: int) -> np.ndarray:
        """(rows, classes) log weights."""
        rows, steps = len(recording.rows), len(recording.steps)
        shares = np.zeros((rows, classes), np.float32)
        if 0 < steps <= rows and rows * steps <= _MOST_CELLS:
            shares[:, recording.classes] = self.draft.align([recording])[0].sum(axis=2)
        return _WEIGHT * self.reliance * np.log(shares + _FLOOR)

    def to_json(self) -> dict[str, Any]:
        models = [model for model in (self.draft.common, self.draft.timed) if model]
        return {"reliance": self.reliance, "models": [_written(model) for model in models]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Advisor":
        return cls(Draft(*map(_read, stored["models"])), stored["reliance"])


def _written(model: Model) -> dict[str, Any]:
    alone = dataclasses.replace(model, looks=dataclasses.replace(model.looks, own={}))
    fields = {**dataclasses.asdict(alone), "trust": model.trust._asdict()}
    return keras.tree.map_structure(lambda value: np.asarray(value).tolist(), fields)


def _read(stored: dict[str, Any]) -> Model:
    def typed(fields: dict[str, Any]) -> dict[str, Any]:
        return {k: np.array(x, np.float32) if isinstance(x, list) else x for k, x in fields.items()}

    looks = typed(stored["looks"])
    looks["total"] = Tally(**typed(looks["total"]))
    return Model(Looks(**looks), Pace(**typed(stored["pace"])), Trust(**stored["trust"]))
