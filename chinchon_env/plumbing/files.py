"""Writing files so that nothing is lost: checked before the work, and whole or not at all afterwards."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from .checks import Refusal
from .runs import RunFile

_RECORD_HEAD = 1 << 14  # bytes, within which a record's first line has reached its rounds

AnyPath = str | os.PathLike[str]


def _real(path: AnyPath) -> Path:
    return Path(os.path.realpath(path))


def check_writable(path: AnyPath, *, appending: bool = False) -> None:
    """Refuse a path that no file can be written to."""
    real = _real(path)
    try:
        if real.is_dir() or not real.parent.is_dir():
            raise Refusal(f"cannot write {path}: {'it is a folder' if real.is_dir() else 'its folder does not exist'}")
        if real.is_file():
            real.open("ab").close()
        if not real.exists() or (real.is_file() and not appending):
            tempfile.TemporaryFile(dir=real.parent).close()
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None


def _same(path: AnyPath, other: AnyPath) -> bool:
    try:
        return Path(path).samefile(other)
    except (OSError, ValueError):  # one of them is not there yet
        return os.path.normcase(_real(path)) == os.path.normcase(_real(other))


def _is_record(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_RECORD_HEAD)
    return head.decode("utf-8-sig", "ignore").lstrip().startswith("{") and b'"rounds"' in head


def _is_run(folder: Path) -> bool:
    """A user's own trainer may keep a settings.json beside its policy too."""
    mark = folder / RunFile.SETTINGS
    return mark.is_file() and all(key in mark.read_bytes() for key in (b'"format"', b'"trainer"'))


def check_outputs(
    *outputs: AnyPath | None, record: AnyPath | None = None, inputs: Iterable[AnyPath | None] = ()
) -> None:
    """Refuse an output that can't be written, or that is an input, another output, a record or part of a run.

    `outputs` will be replaced, and `record` added to. None stands for a file that was not asked for, and an input
    may also be a name that is no file.
    """
    taken = [(path, "reads it") for path in inputs if path is not None and os.path.lexists(path)]
    for path, appending in [(record, True), *((output, False) for output in outputs)]:
        if path is None:
            continue
        check_writable(path, appending=appending)
        real = _real(path)
        for other, use in taken:
            if _same(path, other):
                raise Refusal(f"cannot write {path}: this command also {use}; choose another name")
        if real.name.lower() in RunFile.ALL and _is_run(real.parent):
            raise Refusal(f"cannot write {path}: it is part of a training run; choose another name")
        if not appending and _is_record(real):
            raise Refusal(f"cannot write {path}: it is a match record; choose another name")
        taken.append((path, "writes something else to it"))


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
