"""Writing files so that nothing is lost: checked before the work, and whole or not at all afterwards."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .checks import Refusal

AnyPath = str | os.PathLike[str]


def _real(path: AnyPath) -> Path:
    return Path(os.path.realpath(path))


def try_writing_in(folder: Path) -> None:
    """Raise OSError unless a file can be made there. On Windows, `tempfile` tries a denied folder for hours."""
    probe = folder / f".probe-{secrets.token_hex(8)}"
    probe.touch(exist_ok=False)
    probe.unlink()


def check_writable(path: AnyPath, *, appending: bool = False) -> None:
    """Refuse a path that no file can be written to."""
    real = _real(path)
    try:
        if real.is_dir() or not real.parent.is_dir():
            raise Refusal(f"cannot write {path}: {'it is a folder' if real.is_dir() else 'its folder does not exist'}")
        if real.is_file():
            real.open("ab").close()
        if not real.exists() or (real.is_file() and not appending):
            try_writing_in(real.parent)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None


def same_file(path: AnyPath, other: AnyPath) -> bool:
    try:
        return Path(path).samefile(other)
    except (OSError, ValueError):  # one of them is not there yet
        return os.path.normcase(_real(path)) == os.path.normcase(_real(other))


@contextlib.contextmanager
def _blamed_on(path: AnyPath) -> Iterator[None]:
    """A full disk's error names no file, and one about a temporary file names the wrong one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextlib.contextmanager
def replacing(path: AnyPath) -> Iterator[BinaryIO]:
    """A file to write, which then takes the place of `path`. However that ends, `path` is as it was or whole."""
    real = _real(path)
    partial = real.with_name(f".{real.name}.partial")
    with _blamed_on(path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device can't be replaced
            with Path(path).open("wb") as file:
                yield file
            return
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                with contextlib.suppress(OSError):  # some shared drives refuse every chmod
                    shutil.copymode(real, partial)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: AnyPath, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def append_lines(path: AnyPath, lines: str) -> None:
    """Add lines to a file, starting a new one if the file's last has no end. A write that fails is undone."""
    with _blamed_on(path), Path(path).open("ab+", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        rest = memoryview((b"" if file.read(1) in (b"", b"\n") else b"\n") + lines.encode())
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except BaseException:
            file.truncate(size)
            raise
