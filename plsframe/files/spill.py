"""A temporary file of arrays, so that what is dear to parse is parsed once."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from plsframe.errors import InputError
from plsframe.protocols import Array

_RESERVE = 256 << 20  # bytes of the disk that are left for others

Fetch = Callable[[], Array]


class Spill:
    """Unless it is `shared` with other processes, the file has no name and cannot be left over."""

    def __init__(self, shared: bool) -> None:
        create = tempfile.NamedTemporaryFile if shared else tempfile.TemporaryFile
        self.file: IO[bytes] = create(prefix="plsframe-")
        self.shared, self.lock = shared, threading.Lock()

    def close(self) -> None:
        self.file.close()

    def room(self) -> int:
        """How many more bytes it may take."""
        return max(shutil.disk_usage(tempfile.gettempdir()).free - _RESERVE, 0)

    def require(self, size: float) -> None:
        if size > (room := self.room()):
            raise InputError(
                f"Streaming this data needs another {size / 1e6:,.1f} MB of temporary space, and "
                f"{tempfile.gettempdir()} can spare {room / 1e6:,.1f}. Set TMPDIR to a folder "
                "with more. Parquet and .npy need far less than text."
            )

    def put(self, array: Array) -> Fetch:
        """Store an array. Gives the function that reads it back."""
        self.require(array.nbytes)
        offset = self.file.seek(0, 2)
        np.save(self.file, array)
        self.file.flush()
        if self.shared:
            return partial(_fetch_shared, self.file.name, offset)
        return partial(self._fetch, offset)

    def _fetch(self, offset: int) -> Array:
        with self.lock:
            self.file.seek(offset)
            return np.load(self.file)


def _fetch_shared(name: str, offset: int) -> Array:
    try:
        with Path(name).open("rb") as file:
            file.seek(offset)
            return np.load(file)
    except OSError as error:
        raise InputError(
            f"A worker cannot read {name}: {error.strerror}. Set TMPDIR to a folder that the "
            "workers share, or give the data as Parquet or .npy."
        ) from None
