"""Reads and writes users' files. Nothing here imports TensorFlow."""

from vidalign.formats.annotation import Annotation
from vidalign.formats.readers import read_annotations
from vidalign.formats.writers import FORMATS, save

__all__ = ["FORMATS", "Annotation", "read_annotations", "save"]
