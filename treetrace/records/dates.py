"""Dates as people write them. Text with two meanings is refused, never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

from treetrace.records.faults import CellError

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4] if name == "september" else name)
}
_TIME = (
    r"(?i)(?:,?\s+|t)(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-6]\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+][\d:]{2,5}))?$"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s+"
_PARTS = r"(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(\d{1,2}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(\d{1,4})"
_CURE = 'Give the form with --date-format, such as "%d/%m/%Y" or "%m/%d/%Y".'


def read_date(cell: str, date_format: str | None) -> int:
    """The day's number. A time is dropped. With a format, ISO dates are still read. Raises CellError."""
    text = re.sub(_TIME, "", cell.strip()[:100]) if ":" in cell else cell.strip()
    for whole_or_date in (cell.strip(), text) if date_format else ():
        with suppress(ValueError):
            return datetime.strptime(whole_or_date, date_format or "").toordinal()
    with suppress(ValueError):
        if len(text) == 10 or not date_format:
            return date.fromisoformat(text if "W" not in text else "").toordinal()
    if date_format:
        raise CellError(f'is not a date in the form "{date_format}"', "Correct it, or --date-format.")
    meanings = set()
    for year, month, day in _orders(text.lower()[:100]):
        with suppress(ValueError):
            meanings.add(date(int(year), int(_MONTH_NUMBERS.get(month, month)), int(day)).toordinal())
    if len(meanings) == 1:
        return meanings.pop()
    raise CellError("could be two different dates" if meanings else "is not a date with a four-digit year", _CURE)


def _orders(text: str) -> list[tuple[str, str, str]]:
    """Each (year, month, day) that the text may stand for."""
    match = re.fullmatch(_PARTS, re.sub(_WEEKDAY, "", text))
    if not match:
        return []
    first, second, third = match.groups()
    if len(first) == 4 and first.isdigit():
        return [(first, second, third)]
    return [(third, second, first), (third, first, second)] if len(third) == 4 else []
