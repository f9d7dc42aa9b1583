"""Replacing a file in one step."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the process dies, the file is either as it was or whole."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
