"""The text of a records file or a pipe, in pieces as it arrives."""

import codecs
import io
import os
import select
import stat
import zlib
from collections.abc import Iterator

from treetrace.model.errors import TreetraceError

CHUNK_BYTES = 2**18


class UndecodableError(Exception):
    """Raised after all the text before the bad bytes, so that the caller knows their line."""


class Source:
    """`-` is standard input. `size` is that of a regular file, and else None."""

    def __init__(self, path: str, encoding: str | None, chunk_bytes: int = CHUNK_BYTES) -> None:
        self.name = "standard input" if path == "-" else path
        self.encoding = encoding or "utf-8-sig"
        self._chunk_bytes = chunk_bytes
        try:
            "\n".encode(self.encoding)
            self._file = open(0 if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
        except (LookupError, ValueError):
            raise TreetraceError(f'"{encoding}" is not an encoding. Try --encoding cp1252 or utf-16.') from None
        except OSError as error:
            raise TreetraceError(f"Cannot read {self.name}: {error.strerror}. Check the path.") from None
        status = os.fstat(self._file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None

    def position(self) -> int:
        """How much of a regular file has been read."""
        return self._file.tell()

    def is_file_of(self, descriptor: int) -> bool:
        return self.size is not None and os.path.sameopenfile(self._file.fileno(), descriptor)

    def close(self) -> None:
        self._file.close()

    def pieces(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            for chunk in self._chunks():
                yield decoder.decode(chunk)
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                yield error.object[: error.start].decode(error.encoding, "replace")
            raise UndecodableError from None
        except (OSError, EOFError, zlib.error) as error:
            raise TreetraceError(f"Cannot read {self.name}: {error}. Check that the file is whole.") from None

    def undecodable(self, line: int) -> TreetraceError:
        if self.name.lower().endswith((".xlsx", ".xls", ".ods", ".parquet", ".zip")):
            return TreetraceError(f"{self.name} is not a text file. Save it as CSV.")
        if self.size is None:
            return TreetraceError(
                f"{self.name}, line {line}: this is not text in the encoding expected. Give --encoding, such as "
                "cp1252 or utf-16. If it is compressed, unpack it first, as with zcat."
            )
        encoding = "UTF-8" if self.encoding == "utf-8-sig" else self.encoding
        return TreetraceError(
            f"{self.name}, line {line}: this is not {encoding} text. Name the file's encoding, such as "
            "--encoding cp1252 (Excel on Windows) or --encoding utf-16, or save it as UTF-8 CSV."
        )

    def _chunks(self) -> Iterator[bytes]:
        file: io.BufferedIOBase = self._file
        if self.name.lower().endswith(".gz"):
            import gzip

            file = gzip.GzipFile(fileobj=self._file)
        if self.size is None and file is self._file:
            return iter(self._read_what_has_come, b"")
        return iter(lambda: file.read(self._chunk_bytes), b"")

    def _read_what_has_come(self) -> bytes:
        while True:
            try:
                return os.read(self._file.fileno(), self._chunk_bytes)
            except BlockingIOError:  # the program before may have left the pipe non-blocking
                select.select([self._file], [], [])
