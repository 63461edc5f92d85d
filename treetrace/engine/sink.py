"""Where output goes: a file descriptor, written without a buffer so that workers can take turns on it."""

import os
import re
import select
from typing import NamedTuple

from treetrace.model.errors import TreetraceError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class OutputClosedError(Exception):
    """The reader of the output has gone, as `head` does."""


class Sink(NamedTuple):
    descriptor: int
    name: str
    defuse: bool = False
    """Write control characters as escapes: for data that a terminal would otherwise obey."""

    def encode(self, text: str) -> bytes:
        if self.defuse:
            text = _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
        return text.encode("utf-8", "backslashreplace")

    def write(self, text: str) -> None:
        self.write_bytes(self.encode(text))

    def write_bytes(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                try:
                    rest = rest[os.write(self.descriptor, rest) :]
                except BlockingIOError:
                    select.select([], [self.descriptor], [])
        except BrokenPipeError:
            raise OutputClosedError from None
        except OSError as error:
            raise TreetraceError(f"Cannot write {self.name}: {error.strerror}. The output is not complete.") from None
