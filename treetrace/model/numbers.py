"""Numbers as people write them, and single precision."""

import math
import re
import struct
from decimal import Context, Decimal
from fractions import Fraction

# The caps on digits keep exact arithmetic on a literal cheap.
UNSIGNED = r"(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,3})?"
_NUMBER = re.compile(rf"[-+]?{UNSIGNED}")
_PLAIN_NUMBER = re.compile(rf"[-+]?(?!0[0-9]){UNSIGNED}")
_FLOAT32 = struct.Struct("<f")
_BITS32 = struct.Struct("<i")

WIDE = Context(prec=2000)
"""Decimal arithmetic with room for any literal, so that it never rounds."""
FLOAT32_MAX = 3.4028234663852886e38


def is_number(text: str) -> bool:
    """Whether the text is a finite decimal number. `float` alone would also take `inf` and `1_0`."""
    return _NUMBER.fullmatch(text) is not None and math.isfinite(float(text))


def is_plain_number(text: str) -> bool:
    """A number without leading zeros: `010` is more likely a code."""
    return _PLAIN_NUMBER.fullmatch(text) is not None and math.isfinite(float(text))


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(value + 0).removesuffix(".0") if value else "0"


def decimal_text(value: Decimal) -> str:
    return f"{value:f}" if -20 < value.adjusted() < 21 else str(value).lower()


def native_number(text: str) -> float:
    """An int where the text is written as one, so that JSON shows it as typed."""
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def exact(value: float) -> Fraction:
    """The decimal that a double stands for: 0.1 is one tenth."""
    return Fraction(Decimal(repr(value)))


def last_digit(text: str) -> Decimal:
    """One unit of a number's last digit, and at most 1."""
    return Decimal(1).scaleb(min(0, int(Decimal(text).as_tuple().exponent)))


def round32(value: float) -> float:
    """The nearest single-precision value, or an infinity beyond their range."""
    try:
        return float(_FLOAT32.unpack(_FLOAT32.pack(value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def next32(value: float, upward: bool) -> float:
    """The single-precision neighbour of a single-precision value."""
    if value == 0:
        return 2.0**-149 if upward else -(2.0**-149)
    bits = _BITS32.unpack(_FLOAT32.pack(value))[0] + (1 if upward == (value > 0) else -1)
    return float(_FLOAT32.unpack(_BITS32.pack(bits))[0])


def float32_text(value: float) -> str:
    """The shortest text that rounds to this single-precision value."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return number_text(next((number for number in candidates if round32(number) == value), value))
