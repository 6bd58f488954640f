"""Tells when each step of an instructional video happens, with no boundaries marked.

`__init__.pyi` lists the names. They load on first use, because importing TensorFlow takes seconds
and much needs none of it.
"""

import lazy_loader

from vidalign import loading

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with loading.quickly_and_quietly():
        globals()[name] = _load(name)
    return globals()[name]
