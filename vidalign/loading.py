"""Makes the first import of TensorFlow faster, and silent."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"


@contextlib.contextmanager
def quickly_and_quietly() -> Iterator[None]:
    """Leaves the process as it was. A log level of 0 shows all that TensorFlow has to say."""
    with contextlib.ExitStack() as undo:
        if "tensorflow" not in sys.modules:
            if gc.isenabled():  # A third of the import is spent searching its objects for garbage.
                gc.disable()
                undo.callback(gc.enable)
            if _LOG_LEVEL not in os.environ:
                os.environ[_LOG_LEVEL] = "3"
                undo.callback(os.environ.pop, _LOG_LEVEL, None)
            if os.environ[_LOG_LEVEL] != "0":
                undo.enter_context(_native_output_hidden())
        yield


@contextlib.contextmanager
def _native_output_hidden() -> Iterator[None]:
    """TensorFlow prints some lines while it loads, before any log level applies."""
    with Path(os.devnull).open("w") as nowhere:
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
