"""Matching the names that a job needs to a file's headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from treetrace.model.errors import TreetraceError, did_you_mean, nearest
from treetrace.records.options import ReadOptions


class Wanted(NamedTuple):
    """The columns that a job reads. `optional` ones may be absent."""

    required: Sequence[str]
    optional: Sequence[str] = ()


@dataclass
class Match:
    columns: dict[str, int] = field(default_factory=dict)
    doubled: dict[str, list[int]] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)
    """Names that had to be there, and are not."""


def loose(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


def resolve_options(wanted: Wanted, options: ReadOptions) -> tuple[dict[str, str], set[str]]:
    """The header to look for under each name, and the names that must be found."""
    names = [*wanted.required, *wanted.optional]

    def known(name: str, option: str) -> str:
        fits = [name] if name in names else [other for other in names if loose(other) == loose(name)]
        if len(fits) != 1:
            advice = did_you_mean(name, names) or f" It reads {', '.join(names) or 'nothing'}."
            raise TreetraceError(f'{option} names "{name}", which the tree does not read.{advice}')
        return fits[0]

    mapped = {known(name, "--column"): header for name, header in options.columns.items()}
    absent = {known(name, "--absent") for name in options.absent}
    sought = {name: mapped.get(name, name) for name in names if name not in absent}
    return sought, {*wanted.required, *mapped} - absent


def match_columns(header: Sequence[str], sought: dict[str, str], required: set[str]) -> Match:
    """An exact header wins. Else a loose one serves, unless another name has a claim to it."""
    exact: dict[str, list[int]] = {}
    similar: dict[str, list[int]] = {}
    titles = set(sought.values())
    for index, title in enumerate(header):
        if title in titles or title.strip() in titles:
            exact.setdefault(title if title in titles else title.strip(), []).append(index)
        elif title and (key := loose(title)):
            similar.setdefault(key, []).append(index)
    claims: dict[str, int] = {}
    for title in titles - exact.keys():
        claims[loose(title)] = claims.get(loose(title), 0) + 1
    match = Match()
    for name, title in sought.items():
        found = exact.get(title) or (similar.get(loose(title), []) if claims[loose(title)] == 1 else [])
        if len(found) == 1:
            match.columns[name] = found[0]
        elif found:
            match.doubled[name] = found
        elif name in required:
            match.lacking.append(name)
    return match


def explain_mismatch(place: str, header: Sequence[str], sought: dict[str, str], match: Match) -> TreetraceError:
    lines = []
    free = [title for index, title in enumerate(header[:5000]) if title and index not in match.columns.values()]
    for name in match.lacking[:20]:
        closest = nearest(sought[name], free, cutoff=0)
        hint = f' The nearest header is "{closest[:100]}".' if closest else ""
        if re.fullmatch(r"[\w.]+\(.*\)", name):
            hint += " A term like this needs a column that holds its computed value."
        lines.append(f'{place}: there is no column "{sought[name]}".{hint}')
    if match.lacking:
        name = match.lacking[0]
        lines.append(
            f'Name the right one with --column "{name}=HEADER" or, if it is missing on purpose, say --absent '
            f'"{name}". If the cells are split wrongly, give --delimiter.'
        )
    for name, indexes in match.doubled.items():
        fits = " and ".join(f'"{header[index]}" (column {index + 1})' for index in indexes[:5])
        lines.append(
            f'{place}: the column "{sought[name]}" is doubled: {fits}. Rename or remove one, or choose with '
            f'--column "{name}=HEADER".'
        )
    return TreetraceError("\n".join(lines))
