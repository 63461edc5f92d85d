"""A model file to a tree. Every command imports this, so each reader is imported only when it is needed."""

import re
from pathlib import PurePath

from treetrace.model.errors import TreetraceError
from treetrace.model.extras import require
from treetrace.model.tree import Tree

_PICKLES = (".pkl", ".pickle", ".joblib", ".jbl", ".sav", ".dill")
_R_FILES = (".rds", ".rda", ".rdata")
_XML_FILES = (".pmml", ".xml")
MODEL_EXTENSIONS = frozenset({*_PICKLES, *_R_FILES, *_XML_FILES, ".skops", ".txt"})

_R_STARTS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"X\n\0", b"B\n", b"RDX")
_ZIP_START = b"PK\x03\x04"
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]")  # bare, or as joblib compresses it
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<[?!A-Za-z]")
PICKLE_REFUSAL = (
    "this is a pickle or joblib file. Loading one can run any code, so treetrace never does. In a Python "
    "session where you trust it, save the model again:\n"
    '    import skops.io\n    skops.io.dump(model, "model.skops")'
)


def is_model(path: PurePath, data: bytes) -> bool:
    """Whether a file is a model rather than a spec, by its name or else by how it starts."""
    is_binary = data.startswith((*_R_STARTS, _ZIP_START)) or _PICKLE_START.match(data[:2]) is not None
    is_pmml = _XML_START.match(data) is not None and b"<PMML" in data[:10_000]
    return path.suffix.lower() in MODEL_EXTENSIONS or is_pmml or (is_binary and not data[:100].isascii())


def read_model(data: bytes, file: str, literal: bool = False) -> Tree:
    """The tree in a model file. `literal` takes a printed tree's thresholds as exact."""
    try:
        tree = _read_binary_or_xml(data, PurePath(file).suffix.lower())
    except TreetraceError as error:
        raise type(error)(f"{file}: {error}") from None
    except ValueError as error:  # how every reader says that the content makes no sense
        raise TreetraceError(f"{file}: the file is damaged ({error}). Save the model again.") from None
    if tree is None:
        from treetrace.interop.printed.reader import read_printed
        from treetrace.spec.reader import decode

        return read_printed(decode(data, file), file, literal)
    return tree


def _read_binary_or_xml(data: bytes, extension: str) -> Tree | None:
    """The content decides where it can, as a file's name may mislead."""
    if not data:
        raise TreetraceError("the file is empty. Save the model again.")
    is_zip = data.startswith(_ZIP_START)
    if _PICKLE_START.match(data) or (extension in _PICKLES and not is_zip):
        raise TreetraceError(PICKLE_REFUSAL)
    if is_zip or extension == ".skops":
        require("sklearn", "sklearn", "skops")
        from treetrace.interop.sklearn.skops_file import read_skops

        return read_skops(data)
    if data.startswith(_R_STARTS) or extension in _R_FILES:
        from treetrace.interop.rpart.model import from_rpart
        from treetrace.interop.rpart.rds import read_rds

        return from_rpart(read_rds(data))
    if _XML_START.match(data) or extension in _XML_FILES:
        require("pmml", "defusedxml")
        from treetrace.interop.pmml.model import read_pmml

        return read_pmml(data)
    return None
