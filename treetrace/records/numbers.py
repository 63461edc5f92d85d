"""Numbers as spreadsheets write them. Text with two meanings is refused, never guessed."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any
from unicodedata import category

from treetrace.records.faults import CellError

_TWO_MEANINGS = CellError("could be two different numbers", 'Name the decimal mark: --decimal "." or --decimal ",".')
_NOT_A_NUMBER = CellError("is not a number", "Correct it or, if it means missing, name it with --missing.")
_PERCENTAGE = CellError("is a percentage", "Write it on the tree's scale, without the sign: 12% as 0.12 or as 12.")
_DOTTED_THOUSAND = re.compile(r"\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*")
_DRESSED = re.compile(r"([-+]?) ?([^\w\s.,+-]?) ?([-+]?)([0-9.,].*?) ?([^\w\s.,]?)")
_PLAIN_SIGNS = str.maketrans("−\xa0\u202f\u2009’０１２３４５６７８９．，－", "-   '0123456789.,-")


class NumberShortcut:
    """Quick readers of simple cells. Like `float`, they raise ValueError for others, and may give inf or NaN."""

    def __init__(self, decimal: str | None, delimiter: str) -> None:
        self.decimal = decimal
        self.has_point = decimal == "." or (decimal is None and delimiter != ";")

    def reader(self, float_safe: bool) -> Callable[[Any], float]:
        """The quickest one. `float_safe` says that no cell is None or like `1_0`."""
        return float if float_safe and self.has_point else self._read

    def _read(self, cell: str | float | None) -> float:
        if type(cell) is not str:
            return math.nan if cell is None else float(cell)
        if "_" in cell:
            raise ValueError
        if self.has_point:
            return float(cell)
        may_be_grouped = "." in cell if self.decimal else cell.rstrip()[-4:-3] in (",", ".")
        if may_be_grouped or not cell.isascii():
            raise ValueError
        return float(cell.replace(",", "."))


def read_number(cell: str, decimal: str | None, delimiter: str) -> float:
    """Raises CellError."""
    if decimal != "," and "_" not in cell:
        try:
            value = float(cell)
        except ValueError:
            pass
        else:
            if delimiter == ";" and not decimal and _DOTTED_THOUSAND.fullmatch(cell):
                raise CellError(*_TWO_MEANINGS.args)
            return _finite(value)
    return _read_formatted(cell, decimal, delimiter)


def write_number(text: str, decimal: str | None, delimiter: str) -> str:
    """A plain number, written so that `read_number` gives it back under the same options."""
    if decimal == ",":
        return text.replace(".", ",")
    return text + "0" if delimiter == ";" and not decimal and _DOTTED_THOUSAND.fullmatch(text) else text


def _read_formatted(cell: str, decimal: str | None, delimiter: str) -> float:
    text = cell.strip().translate(_PLAIN_SIGNS)
    sign, digits, has_currency = _undress(text)
    meanings = {mark: value for mark in ".," if (value := _read_digits(digits, mark)) is not None}
    if not meanings:
        raise CellError(*_NOT_A_NUMBER.args)
    if decimal and decimal not in meanings:
        raise CellError(f'is not a number with the decimal mark "{decimal}"', "Correct it, or --decimal.")
    if not decimal and len(set(meanings.values())) > 1:
        if "," in digits or delimiter == ";" or has_currency:
            raise CellError(*_TWO_MEANINGS.args)
        decimal = "."
    return _finite(sign * meanings[decimal or next(iter(meanings))])


def _undress(text: str) -> tuple[int, str, bool]:
    """The sign and the digits of a number with a currency sign or an accountant's brackets."""
    if text[1:].lstrip().startswith("(") and category(text[0]) == "Sc":  # $ (5.00)
        text = f"({text[0]}{text[1:].lstrip()[1:]}"
    bracketed = text.startswith("(") and text.endswith(")")
    match = _DRESSED.fullmatch(text[1:-1] if bracketed else text) if len(text) < 1000 else None
    if not match:
        raise CellError(*_NOT_A_NUMBER.args)
    signs, currency = match[1] + match[3] + "-" * bracketed, match[2] + match[5]
    if currency == "%":
        raise CellError(*_PERCENTAGE.args)
    if len(signs) > 1 or len(currency) > 1 or (currency and category(currency) != "Sc"):
        raise CellError(*_NOT_A_NUMBER.args)
    return -1 if signs == "-" else 1, match[4], bool(currency)


def _read_digits(digits: str, mark: str) -> float | None:
    match = _pattern(mark).fullmatch(digits)
    if not match or not (match["whole"] or match["fraction"]) or (match["group"] and match["exponent"]):
        return None
    whole = match["whole"].replace(match["group"], "") if match["group"] else match["whole"]
    return float(f"{whole}.{match['fraction'] or 0}{match['exponent'] or ''}")


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    """Digits with this decimal mark, grouped in threes or in the Indian way."""
    separators = "., '".replace(mark, "")
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?P<group>[{separators}])"
        r"(?:(?:[0-9]{3}(?P=group))*|(?<![0-9]{3}.)(?<=,)(?:[0-9]{2},)+)[0-9]{3}"
    )
    return re.compile(rf"(?P<whole>{grouped}|[0-9]*)(?:[{mark}](?P<fraction>[0-9]*))?(?P<exponent>[eE][-+]?[0-9]+)?")


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise CellError("is not a finite number", _NOT_A_NUMBER.cure)
    return value
