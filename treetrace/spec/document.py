"""YAML or JSON text to plain containers that remember their positions.

Built from PyYAML's events, so every scalar stays text, nothing recurses, and aliases are counted
without being expanded. JSON is read as the subset of YAML that it is.
"""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import yaml

from treetrace.model.errors import LimitError, Position, Problem, SpecError
from treetrace.model.limits import MAX_DEPTH, MAX_NODES
from treetrace.spec.yaml_errors import explain_yaml_error

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_NESTING = 2 * MAX_DEPTH + 8  # a mapping and a list for each level of the tree, and a node's own
_MAX_VALUES = 50 * MAX_NODES
# What JSON allows and YAML does not: tabs, escaped surrogate pairs, and some raw characters in strings.
_JSON_ONLY = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|[\x7f-\x9f\u2028\u2029]")

TOO_DEEP = f"is nested past the limit: a tree's depth is at most {MAX_DEPTH}."
TOO_MANY = f"is past the limit of a million ({MAX_NODES:,}) nodes, with aliases counted as expanded."


class Mapping(dict[str, "Item"]):
    """`marks` has the place of each key, packed into an int: a million nodes must fit in memory."""

    __slots__ = ("marks", "start")
    marks: dict[str, int]
    start: int

    def position(self, key: str | None = None) -> Position:
        line, column = divmod(self.marks.get(key or "", self.start), 2**32)
        return Position(line + 1, column + 1)


Item: TypeAlias = str | Mapping | list["Item"] | None
"""None is JSON's null, or a YAML key with nothing after it."""


@dataclass(slots=True)
class _Open:
    """A container being filled, and how much had been counted before it."""

    container: Any
    key: str | None
    anchor: str | None
    nodes: int
    values: int


def read_document(text: str, file: str) -> tuple[Item, list[Problem]]:
    """The document and its duplicate keys. Raises SpecError where the text is not YAML or JSON."""
    is_json = file.lower().endswith(".json") or re.match(r'\s*\{\s*"', text) is not None
    if is_json:
        text = _JSON_ONLY.sub(_as_yaml_escape, text.replace("\t", " "))
    return _read_with(_LOADER, text, file, is_json)


def _read_with(loader: Any, text: str, file: str, is_json: bool) -> tuple[Item, list[Problem]]:
    composer = _Composer(file, is_json)
    try:
        return composer.compose(loader(text)), composer.problems
    except yaml.YAMLError as error:
        # Recent libyaml stops at 1,000 levels of nesting, just short of what the deepest tree needs.
        if loader is not yaml.BaseLoader and "maximum nesting depth" in str(error):
            return _read_with(yaml.BaseLoader, text, file, is_json)
        raise SpecError([explain_yaml_error(error, text, is_json)]) from None


def _as_yaml_escape(match: re.Match[str]) -> str:
    found = match[0]
    if not re.fullmatch(r"(\\u[0-9a-fA-F]{4})+|.", found, re.DOTALL):
        return found
    return "\\U" + format(ord(json.loads(f'"{found}"')), "08x")


class _Composer:
    def __init__(self, file: str, is_json: bool) -> None:
        self.file = file
        self.null = "null" if is_json else ""
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Item, int, int]] = {}
        self.stack: list[_Open] = []
        self.nodes = 1
        self.values = 0

    def compose(self, loader: Any) -> Item:
        documents: list[Item] = []
        container: Any = documents
        key: str | None = None
        for event in iter(loader.get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                if event.anchor or event.tag:
                    self.note_properties(event, event.value)
                if key is None and type(container) is Mapping:
                    key = self.start_entry(container, event)
                    continue
                item = None if event.value == self.null and not event.style else event.value
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                container, key = self.open(event, container, key), None
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                item = container
                container, key = self.close(event, item)
            elif kind is yaml.AliasEvent:
                item = self.alias(event, container, key)
            else:
                continue
            if key is None:
                container.append(item)
            else:
                container[key], key = item, None
        return self.only(documents)

    def start_entry(self, mapping: Mapping, event: Any) -> str:
        key, mark = sys.intern(event.value), event.start_mark
        if key in mapping:
            message = f'The key "{key}" is given twice (first on line {mapping.position(key).line}). Keep one.'
            self.problems.append(Problem("schema", message, _position(event)))
        mapping.marks[key] = mark.line << 32 | mark.column
        return key

    def open(self, event: Any, parent: Any, key: str | None) -> Any:
        if len(self.stack) >= _MAX_NESTING:
            self.refuse(event, TOO_DEEP)
        if event.tag or (key is None and type(parent) is Mapping):
            self.note_properties(event, None)
            self.fail(event, "A key must be plain text. Put it in quotes.")
        self.stack.append(_Open(parent, key, event.anchor, self.nodes, self.values))
        if type(event) is yaml.SequenceStartEvent:
            return []
        if len(self.stack) > 1 and self.stack[-2].key == "branches":
            self.nodes += 1
        mapping, mark = Mapping(), event.start_mark
        mapping.marks, mapping.start = {}, mark.line << 32 | mark.column
        return mapping

    def close(self, event: Any, finished: Any) -> tuple[Any, str | None]:
        opened = self.stack.pop()
        self.values += len(finished)
        if opened.anchor:
            own = len(self.stack) > 0 and self.stack[-1].key == "branches"
            self.anchors[opened.anchor] = (
                finished,
                self.nodes - opened.nodes - own,
                self.values - opened.values,
            )
        if self.nodes > MAX_NODES or self.values > _MAX_VALUES:
            self.refuse(event, TOO_MANY)
        return opened.container, opened.key

    def alias(self, event: Any, parent: Any, key: str | None) -> Item:
        if event.anchor not in self.anchors or (key is None and type(parent) is Mapping):
            self.fail(event, f'"*{event.anchor}" names no finished anchor. If it is text, put it in quotes.')
        item, nodes, values = self.anchors[event.anchor]
        self.nodes += nodes + (len(self.stack) > 0 and self.stack[-1].key == "branches")
        self.values += values
        if key == "branches" and isinstance(item, list) and not nodes:
            self.nodes += len(item)
        return item

    def note_properties(self, event: Any, item: Item) -> None:
        if event.tag:
            self.fail(event, 'A spec has no YAML tags. If a value starts with "!", put it in quotes.')
        if event.anchor:
            self.anchors[event.anchor] = (item, 0, 0)

    def only(self, documents: list[Item]) -> Item:
        filled = [document for document in documents if document is not None]
        if len(filled) > 1:
            position = filled[1].position() if isinstance(filled[1], Mapping) else Position(1, 1)
            raise SpecError([Problem("syntax", 'A spec is one document. Remove the second "---".', position)])
        return filled[0] if filled else None

    def fail(self, event: Any, message: str) -> NoReturn:
        raise SpecError([Problem("syntax", message, _position(event))])

    def refuse(self, event: Any, reason: str) -> NoReturn:
        raise LimitError(f"{self.file}:{_position(event).line}: the spec {reason}")


def _position(event: Any) -> Position:
    return Position(event.start_mark.line + 1, event.start_mark.column + 1)
