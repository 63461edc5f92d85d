"""A scikit-learn model saved by skops, which builds only the types that it is told to trust."""

import io
import json
import warnings
import zipfile

import skops.io

from treetrace.interop.sklearn.model import convert
from treetrace.model.errors import LimitError, TreetraceError
from treetrace.model.limits import MAX_SPEC_BYTES
from treetrace.model.tree import Tree

# All that a tree and its pipeline need beyond skops' defaults. None of them runs code from the file.
_TRUSTED = [
    "sklearn.tree._tree.Tree",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
]


def read_skops(data: bytes) -> Tree:
    try:
        with warnings.catch_warnings(action="ignore"):  # another version's arrays mean the same
            return convert(_load(data))
    except TreetraceError:
        raise
    except Exception as error:  # zipfile, skops, numpy and scikit-learn each fail in their own way
        raise ValueError(f"{type(error).__name__}: {error}") from None


def _load(data: bytes) -> object:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "schema.json" not in archive.namelist():
            raise TreetraceError("this is a zip archive, but not one that skops wrote. Unpack it.")
        if sum(entry.file_size for entry in archive.infolist()) > MAX_SPEC_BYTES:
            raise LimitError(f"unpacked, it is past the limit of {MAX_SPEC_BYTES // 2**20} MB for a model.")
        if others := sorted(set(skops.io.get_untrusted_types(data=data)) - set(_TRUSTED)):
            kind = json.loads(archive.read("schema.json"))["__class__"]
            raise TreetraceError(
                f"this {kind} holds {', '.join(others)}, which a decision tree does not need, so it was not loaded. "
                "Save one tree, or a pipeline of OneHotEncoder and a tree (from a search, its best_estimator_)."
            )
    return skops.io.loads(data, trusted=_TRUSTED)
