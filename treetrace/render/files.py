"""Opening the output. A regular file is replaced only when all of it has been written."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treetrace.engine.sink import Sink
from treetrace.model.errors import TreetraceError

STANDARD_OUTPUT = Sink(1, "standard output")
_WRITE = os.O_WRONLY | getattr(os, "O_BINARY", 0)


@contextmanager
def open_sink(path: Path | None) -> Iterator[Sink]:
    """None and `-` are standard output."""
    if path is None or str(path) in ("-", "/dev/stdout"):
        yield STANDARD_OUTPUT
        return
    with _blaming(path):
        is_stream = str(path).startswith(("/dev/fd/", "/proc/self/fd/", "/dev/stderr")) or (
            path.exists() and not path.is_file()
        )
        descriptor = os.open(path, _WRITE | os.O_APPEND) if is_stream else None
    if descriptor is None:
        with _replacing(path) as sink:
            yield sink
        return
    try:
        yield Sink(descriptor, str(path))
    finally:
        os.close(descriptor)


@contextmanager
def _replacing(path: Path) -> Iterator[Sink]:
    target = Path(os.path.realpath(path))  # so that a symlink stays one
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    with _blaming(path):
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        if mode is not None:
            os.close(os.open(target, _WRITE))  # a read-only file is not replaced
        file = os.fdopen(os.open(draft, _WRITE | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode), "wb")
    try:
        yield Sink(file.fileno(), str(path))
        with _blaming(path):
            file.close()
            if mode is not None:
                draft.chmod(mode)
            draft.replace(target)
    finally:
        file.close()
        draft.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TreetraceError(f"Cannot write {path}: {error.strerror}. Check the path given for the output.") from None
