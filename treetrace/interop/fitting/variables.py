"""What a column is: numbers, dates or levels, or something that must not pass for any of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from math import nan
from typing import NamedTuple, TypeAlias

import numpy as np

from treetrace.engine.notes import cell_text
from treetrace.interop.fitting.columns import Array, HeldTable, Texts
from treetrace.model.features import Feature
from treetrace.model.numbers import is_plain_number
from treetrace.records.cells import CellReader, folded_level

_Key: TypeAlias = str | Decimal

MAX_LEVELS = 1000
_SAMPLED_CELLS = 1000
_FEWEST_FOR_IDENTIFIER = 10  # in fewer records, any column may well have no repeats
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number|index|row|rownames)\W*$|^id[\W_]|^unnamed)|[a-z]I[dD]$"
)

_CODE_NAME = re.compile(r"(id|num|code|ref)\W*$", re.IGNORECASE)  # but so does `paid`
_PADDED = re.compile(r"0[0-9]+")


class Variable(NamedTuple):
    """`values` has numbers, day numbers or positions among the feature's levels, and NaN where missing."""

    feature: Feature
    values: Array
    remark: str = ""


class UnusableError(Exception):
    """Its text follows the column's name, and gives the cause and the cure."""


def variable_of(name: str, column: Array | Texts, table: HeldTable) -> Variable:
    """Raises UnusableError for a column that is numbers or dates only in part."""
    if not isinstance(column, Texts):
        return Variable(Feature(name), column)
    for type in ("number", "date"):
        reader = table.reader(type)
        if _is_mostly(reader, column):
            return Variable(Feature(name, type), np.array(list(_values(reader, column, table)))[column.codes])
    variable = category_of(name, column, table)
    return variable._replace(remark=variable.remark or _mixture(variable.feature.levels or ()))


def padding_remark(cells: Iterable[str]) -> str:
    """Quantities seldom have leading zeros, and codes often do."""
    padded = next(filter(_PADDED.fullmatch, map(str.strip, cells)), None)
    if padded is None:
        return ""
    return f"has cells like {_shown(padded)}, taken as numbers. If they are codes, name it under --categorical."


def category_of(name: str, column: Texts, table: HeldTable) -> Variable:
    """Cells that `route` would match to one level are one level, in their commonest spelling."""
    reader, counts = table.reader("category"), column.counts()
    spellings: dict[_Key, dict[str, int]] = {}
    keys: list[_Key | None] = []
    for cell, records in zip(column.cells, counts, strict=True):
        text = reader.read(cell).value
        keys.append(key := None if text is None else _key(text))
        if key is not None:
            group = spellings.setdefault(key, {})
            group[text] = group.get(text, 0) + records
        if len(spellings) > MAX_LEVELS:
            raise UnusableError(f"has over {MAX_LEVELS:,} different texts, like an identifier. Group them to use it.")
    chosen = {key: max(group, key=group.__getitem__) for key, group in spellings.items()}
    order = sorted(chosen, key=lambda key: (isinstance(key, str), key))
    positions = {level: position for position, level in enumerate(map(chosen.__getitem__, order))}
    values = np.array([nan if key is None else positions[chosen[key]] for key in keys], float)[column.codes]
    respelt = [(text, chosen[key]) for key, group in spellings.items() for text in group if text != chosen[key]]
    listed = ", ".join(f"{_shown(text)} as {_shown(level)}" for text, level in respelt[:3])
    remark = f"has levels in several spellings: read {listed}{' and so on' * (len(respelt) > 3)}." if respelt else ""
    return Variable(Feature(name, "category", levels=tuple(positions)), values, remark)


def looks_like_identifier(variable: Variable) -> bool:
    """Text that seldom repeats, or whole numbers that never do under a name such as `id`."""
    feature = variable.feature
    if feature.levels is None and (feature.type == "date" or not _IDENTIFIER_NAME.search(feature.name)):
        return False
    present = variable.values[~np.isnan(variable.values)]
    if len(present) < _FEWEST_FOR_IDENTIFIER:
        return False
    if feature.levels is not None:
        return len(feature.levels) > max(len(present) / 2, _FEWEST_FOR_IDENTIFIER - 1)
    return not (present % 1).any() and len(np.unique(present)) > 0.9 * len(present)


def may_be_identifier(variable: Variable) -> bool:
    """Whole numbers that never repeat, and that count the rows or have a name such as `customerid`.

    So may a true quantity, such as a year or an amount paid, so this is no ground for leaving a column out.
    """
    values, feature = variable.values, variable.feature
    if feature.type != "number" or len(values) < _FEWEST_FOR_IDENTIFIER:
        return False
    is_suspect = float(values.max()) - float(values.min()) == len(values) - 1 or _CODE_NAME.search(feature.name)
    return bool(is_suspect) and not (values % 1).any() and len(np.unique(values)) == len(values)


def _mixture(levels: Sequence[str]) -> str:
    """What to say of levels of which some are numbers. Numbers sort first, and at least one level is not."""
    if not levels or not is_plain_number(levels[0]):
        return ""
    return (
        f"mixes numbers and words, such as {_shown(levels[0])} and {_shown(levels[-1])}, all taken as levels. "
        "If the words mean missing, name them with --missing."
    )


def _key(level: str) -> _Key:
    """What the spellings of one level share."""
    return Decimal(level) if is_plain_number(level) else folded_level(level)


def _is_mostly(reader: CellReader, column: Texts) -> bool:
    """Whether most cells, or most distinct ones, are of the reader's type, even if written ambiguously."""
    foreign = reader.read("word").fault
    alike: list[int] = []
    unlike: list[int] = []
    for cell, records in zip(column.cells[:_SAMPLED_CELLS], column.counts(), strict=False):
        value, fault, _ = reader.read(cell)
        if value is not None or fault:
            (unlike if fault and foreign and fault.reason == foreign.reason else alike).append(records)
    return len(alike) > len(unlike) or sum(alike) > sum(unlike)


def _values(reader: CellReader, column: Texts, table: HeldTable) -> Iterator[float]:
    for position, cell in enumerate(column.cells):
        value, fault, _ = reader.read(cell)
        if fault:
            record = table.record_number(int(np.argmax(column.codes == position)))
            raise UnusableError(
                f"holds {reader.feature.type}s, but record {record:,} has {_shown(cell)}, which {fault.reason}. "
                f"{fault.cure} If its values are levels, name it under --categorical."
            )
        yield nan if value is None else value


def _shown(cell: str) -> str:
    return cell_text(cell if len(cell) < 60 else cell[:56] + "…")
