"""A reader of R's serialisation (R Internals, "Serialization Formats"). It builds plain data only.

Functions, environments and byte code are read past and come out without a value; nothing is evaluated.
"""

import bz2
import gzip
import io
import lzma
import struct
import sys
import zlib
from array import array
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeAlias

from treetrace.model.errors import LimitError, TreetraceError
from treetrace.model.limits import MAX_SPEC_BYTES

MAX_NESTING = 100_000  # a formula nests once for each of its terms
NA_INTEGER = -(2**31)

_SYMBOL, _PAIRLIST, _CLOSURE, _ENVIRONMENT, _PROMISE, _CALL, _SPECIAL, _BUILTIN, _TEXT = range(1, 10)
_LOGICAL, _INTEGER, _DOUBLE, _COMPLEX, _STRINGS, _DOTS = 10, 13, 14, 15, 16, 17
_LIST, _EXPRESSIONS, _BYTECODE, _POINTER, _WEAK_REFERENCE, _RAW, _S4 = range(19, 26)
_ALTREP, _PAIRLIST_WITH_ATTRIBUTES, _CALL_WITH_ATTRIBUTES = 238, 239, 240
_CODE_REFERENCE, _CODE_DEFINITION, _NULL, _REFERENCE = 243, 244, 254, 255
_CELLS = frozenset({_PAIRLIST, _CLOSURE, _PROMISE, _CALL, _DOTS})
_WITHOUT_PAYLOAD = frozenset({241, 242, 250, 251, 252, 253, _NULL})  # mostly the standard environments
_NAMED_ENVIRONMENTS = frozenset({247, 248, 249})
_CODE_CELLS = frozenset({_PAIRLIST, _CALL, _PAIRLIST_WITH_ATTRIBUTES, _CALL_WITH_ATTRIBUTES})
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN_1 = 1 << 9, 1 << 10, 1 << 14
_ARRAY_CODES = {_LOGICAL: "i", _INTEGER: "i", _DOUBLE: "d"}

_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SAVE_AGAIN = 'In R, save the model with saveRDS(fit, "model.rds").'


@dataclass(eq=False, slots=True)
class RObject:
    """A vector of numbers, of texts (None is NA) or of other objects. A pairlist reads as a named list."""

    values: Sequence[Any] = ()
    attributes: dict[str, "RObject"] = field(default_factory=dict)
    is_logical: bool = False
    """Logical values read as the integers 0 and 1."""

    def attribute(self, name: str) -> "RObject":
        return self.attributes.get(name, NULL)

    def named(self) -> dict[str, Any]:
        names = self.attribute("names").values
        return dict(zip(names, self.values, strict=False)) if isinstance(names, list) else {}

    def part(self, name: str) -> "RObject":
        """Like R's `x[["name"]]`."""
        found = self.named().get(name)
        return found if isinstance(found, RObject) else NULL


NULL = RObject()
# R's objects nest deeper than Python's stack, so a reader yields the readers of its parts to one loop.
_Reading: TypeAlias = Generator["_Reading", RObject, RObject]


def read_rds(data: bytes) -> RObject:
    """The object in what saveRDS() wrote. Raises ValueError where that is damaged."""
    data = _decompressed(data)
    if data.startswith(b"RD"):
        raise TreetraceError(f"this is a workspace from save(), which may hold many objects. {_SAVE_AGAIN}")
    if data.startswith((b"A\n", b"A\r\n")):
        raise TreetraceError(f"it was saved with ascii = TRUE, which drops a threshold's last digit. {_SAVE_AGAIN}")
    if not data.startswith((b"X\n", b"B\n")):
        raise TreetraceError(f"this is not a file that saveRDS() wrote. {_SAVE_AGAIN} Unpack any other format.")
    stack, result = [_Reader(data).file()], None
    while stack:
        try:
            stack.append(stack[-1].send(result))  # type: ignore[arg-type]
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
        if len(stack) > MAX_NESTING:
            raise LimitError(f"its objects are nested past the limit of {MAX_NESTING:,}. Save the tree alone.")
    return result or NULL


def _decompressed(data: bytes) -> bytes:
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        raise TreetraceError(f"it is compressed with zstd, which treetrace does not read. {_SAVE_AGAIN}")
    for start, decompressor in _DECOMPRESSORS.items():
        if data.startswith(start):
            try:
                with decompressor(io.BytesIO(data)) as stream:
                    data = stream.read(MAX_SPEC_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise ValueError(error) from None
            break
    if len(data) > MAX_SPEC_BYTES:
        raise LimitError(
            f"unpacked, it is past the limit of {MAX_SPEC_BYTES // 2**20} MB for a model. Leave the "
            'training data out: fit$where <- fit$y <- fit$model <- NULL; attr(fit$terms, ".Environment") '
            "<- globalenv()."
        )
    return data


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 2
        self.order = "big" if data.startswith(b"X") else "little"
        self.unpack = struct.Struct(">i" if self.order == "big" else "<i").unpack
        self.native_encoding = "utf-8"
        self.references: list[RObject] = []

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.at:
            raise ValueError(f"it ends in the middle of an R object, at byte {self.at:,}")
        self.at += size
        return self.data[self.at - size : self.at]

    def integer(self) -> int:
        return int(self.unpack(self.take(4))[0])

    def length(self) -> int:
        length = self.integer()
        if not 0 <= length <= len(self.data) - self.at:
            raise ValueError(f"it ends in the middle of an R vector, at byte {self.at:,}")
        return length

    def file(self) -> _Reading:
        version, _writer, _oldest_reader = self.integer(), self.integer(), self.integer()
        if version not in (2, 3):
            raise ValueError(f"R has no serialisation format {version}")
        if version == 3 and self.take(self.length()).upper() in (
            b"CP1252",
            b"ISO-8859-1",
            b"ISO8859-1",
            b"LATIN1",
        ):
            self.native_encoding = "cp1252"
        return (yield self.item())

    def item(self, flags: int | None = None) -> _Reading:
        flags = self.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind in _WITHOUT_PAYLOAD:
            return NULL
        if kind == _REFERENCE:
            return self.referenced(flags >> 8 or self.integer())
        if kind in _CELLS:
            return (yield self.cells(flags))
        if kind == _ALTREP:
            header, state, attributes = (yield self.item()), (yield self.item()), (yield self.item())
            return RObject(_expanded(header, state), attributes.named())
        if kind in (_SYMBOL, _ENVIRONMENT) or kind in _NAMED_ENVIRONMENTS:
            return (yield self.referable(kind))
        has_parts = kind in (_LIST, _EXPRESSIONS, _BYTECODE, _POINTER, _WEAK_REFERENCE)
        found = (yield self.container(kind)) if has_parts else RObject(self.atoms(kind, flags), {}, kind == _LOGICAL)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = yield from self.attributes()
        return found

    def attributes(self) -> Generator[_Reading, RObject, dict[str, RObject]]:
        flags = self.integer()
        if flags & 0xFF not in (_PAIRLIST, _NULL):
            raise ValueError(f"attributes are not a pairlist, at byte {self.at:,}")
        return (yield self.item(flags)).named()

    def referenced(self, number: int) -> RObject:
        if not 1 <= number <= len(self.references):
            raise ValueError(f"it refers to an object that it lacks, at byte {self.at:,}")
        return self.references[number - 1]

    def referable(self, kind: int) -> _Reading:
        """What later items may refer to by number. It takes its number before its parts take theirs."""
        found = RObject()
        self.references.append(found)
        if kind == _SYMBOL:
            found.values = [self.text(self.integer())]
            return found
        self.integer()  # whether an environment is locked; 0 before the name of a package
        if kind == _ENVIRONMENT:
            for _part in ("enclosure", "frame", "hash table", "attributes"):
                yield self.item()
        else:
            self.atoms(_STRINGS, 0)
        return found

    def cells(self, flags: int) -> _Reading:
        """A linked list: pairlists, calls, and the three parts of a function."""
        values, names, attributes = [], [], []
        while flags & 0xFF in _CELLS:
            attributes.append((yield from self.attributes()) if flags & _HAS_ATTRIBUTES else {})
            tag = (yield self.item()) if flags & _HAS_TAG else NULL
            names.append(tag.values[0] if tag.values and isinstance(tag.values[0], str) else "")
            values.append((yield self.item()))
            flags = self.integer()
        if (end := (yield self.item(flags))) is not NULL:
            values.append(end)
        return RObject(values, {**attributes[0], "names": RObject(names)})

    def container(self, kind: int) -> _Reading:
        if kind in (_LIST, _EXPRESSIONS):
            values = []
            for _ in range(self.length()):
                values.append((yield self.item()))
            return RObject(values)
        if kind == _BYTECODE:
            self.integer()  # the size of its table of repeats
            yield self.bytecode()
            return RObject()
        self.references.append(found := RObject())
        if kind == _POINTER:
            yield self.item()
            yield self.item()
        return found

    def bytecode(self) -> _Reading:
        yield self.item()  # the instructions; the constants follow
        for _ in range(self.length()):
            kind = self.integer()
            yield self.bytecode() if kind == _BYTECODE else self.code_constant(kind)
        return NULL

    def code_constant(self, kind: int) -> _Reading:
        while kind in _CODE_CELLS or kind == _CODE_DEFINITION:
            if kind == _CODE_DEFINITION:
                _number, kind = self.integer(), self.integer()
            if kind in (_PAIRLIST_WITH_ATTRIBUTES, _CALL_WITH_ATTRIBUTES):
                yield self.item()
            yield self.item()  # the tag
            yield self.code_constant(self.integer())
            kind = self.integer()
        if kind == _CODE_REFERENCE:
            self.integer()
        else:
            yield self.item()
        return NULL

    def atoms(self, kind: int, flags: int) -> Sequence[Any]:
        if kind in _ARRAY_CODES:
            numbers = array(_ARRAY_CODES[kind])
            numbers.frombytes(self.take(self.length() * numbers.itemsize))
            if self.order != sys.byteorder:
                numbers.byteswap()
            return numbers
        if kind == _STRINGS:
            return [self.text(self.integer()) for _ in range(self.length())]
        if kind == _TEXT:
            return [self.text(flags)]
        if kind in (_RAW, _SPECIAL, _BUILTIN, _COMPLEX):
            self.take(self.length() * (16 if kind == _COMPLEX else 1))
        elif kind != _S4:
            raise ValueError(f"R has no objects of type {kind}, at byte {self.at:,}")
        return ()

    def text(self, flags: int) -> str | None:
        if flags & 0xFF != _TEXT:
            raise ValueError(f"a text is expected at byte {self.at:,}")
        if (length := self.integer()) == -1:
            return None
        raw = self.take(length)
        is_marked = flags >> 12 & 0b1110
        try:
            return raw.decode("cp1252" if flags & _IS_LATIN_1 else "utf-8" if is_marked else self.native_encoding)
        except UnicodeDecodeError:
            return raw.decode("latin-1")  # as read.csv leaves the text of a file from Windows


def _expanded(header: RObject, state: RObject) -> Sequence[Any]:
    """The values of a vector that R keeps in a compact form. Long ones are worked out only on demand."""
    match header.values[:1], state.values:
        case [RObject(values=["compact_intseq" | "compact_realseq"])], array() as numbers if len(numbers) == 3:
            if all(abs(number) < 2**53 for number in numbers) and abs(numbers[2]) == 1:
                length, start, step = map(int, numbers)
                return range(start, start + length * step, step)
        case [RObject(values=["deferred_string"])], [RObject() as source, RObject(values=[int(penalty)])]:
            return _NumbersAsText(source.values, penalty)
        case [RObject(values=[str(name)])], [RObject() as wrapped, *_] if name.startswith("wrap_"):
            return wrapped.values
    return ()  # a package's own form, which no part of a tree has


class _NumbersAsText(Sequence[str | None]):
    """What as.character() makes of numbers: 15 digits, in scientific notation where that is shorter."""

    def __init__(self, numbers: Sequence[Any], penalty: int) -> None:
        self.numbers = numbers if isinstance(numbers, array | range) else ()
        self.penalty = penalty

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _NumbersAsText(self.numbers[index], self.penalty)
        number = self.numbers[index]
        if number != number or (isinstance(number, int) and number == NA_INTEGER):
            return None
        if isinstance(number, int):
            return str(number)
        if abs(number) == float("inf"):
            return "Inf" if number > 0 else "-Inf"
        mantissa, exponent = f"{number:.14e}".split("e")
        mantissa = mantissa.rstrip("0").rstrip(".")
        fixed = f"{number + 0:.{max(0, len(mantissa.partition('.')[2]) - int(exponent))}f}"
        scientific = f"{mantissa}e{exponent}"
        return fixed if len(fixed) <= len(scientific) + self.penalty else scientific
