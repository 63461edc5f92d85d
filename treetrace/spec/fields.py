"""Typed access to a document's entries. A bad one is reported and reads as absent."""

from collections.abc import Collection
from functools import cached_property

from treetrace.model.errors import Position, Problem, nearest
from treetrace.model.features import BOOLEAN_LEVELS
from treetrace.model.numbers import is_number, native_number
from treetrace.spec.document import Item, Mapping
from treetrace.spec.syntax import plain_minus

_SYNONYMS = {"children": "branches", "if": "when", "condition": "when", "value": "predict", "root": "tree"}


class Fields:
    def __init__(self, source: str, problems: list[Problem]) -> None:
        self.source = source
        self.problems = problems
        self.node: str | None = None
        """The id that problems are reported under."""

    def report(self, mapping: Mapping, key: str | None, message: str) -> None:
        self.problems.append(Problem("schema", message, mapping.position(key), self.node))

    def report_in_value(self, kind: str, mapping: Mapping, key: str, offset: int, message: str) -> None:
        """Point into a value, where it stands on its key's line as it was read."""
        line, column = mapping.position(key)
        shown = self._lines[line - 1] if line <= len(self._lines) else ""
        start = shown.find(str(mapping[key])[: offset + 1], column + len(key))
        if kind == "syntax" and f"{mapping[key]} #" in shown and "never closed" in message:
            message = 'YAML reads " #" as the start of a comment. Put the whole condition in single quotes.'
        position = Position(line, start + offset + 1 if start >= 0 else column)
        self.problems.append(Problem(kind, message, position, self.node))

    def check_keys(self, mapping: Mapping, valid: Collection[str], owner: str) -> bool:
        """Report unknown keys. A misspelt one is read as what it meant, so that it is one problem.

        The result says whether every key was understood.
        """
        unknown = [key for key in mapping if key not in valid]
        understood = True
        for key in unknown:
            meant = _SYNONYMS[key] if _SYNONYMS.get(key) in valid else nearest(key, valid)
            advice = f'Did you mean "{meant}"?' if meant else f"The keys are {', '.join(valid)}."
            self.report(mapping, key, f'"{key}" is not a key of {owner}. {advice}')
            item = mapping.pop(key)
            understood &= meant is not None
            if meant and meant not in mapping:
                mapping[meant], mapping.marks[meant] = item, mapping.marks[key]
        return understood

    def text(self, mapping: Mapping, key: str) -> str | None:
        item = mapping.get(key)
        if item is None or isinstance(item, str):
            return item
        self.report(mapping, key, f'"{key}" takes one value. If it starts with a bracket, put it in quotes.')
        return None

    def choice(self, mapping: Mapping, key: str, choices: Collection[str]) -> str | None:
        text = self.text(mapping, key)
        if text is None or text.strip().lower() in choices:
            return text and text.strip().lower()
        self.report(mapping, key, f'"{text}" is not a valid {key}. Choose from {", ".join(choices)}.')
        return None

    def flag(self, mapping: Mapping, key: str) -> bool:
        text = self.text(mapping, key) or "false"
        if text.lower() not in BOOLEAN_LEVELS:
            self.report(mapping, key, f'"{key}" takes true or false, not "{text}".')
        return BOOLEAN_LEVELS.get(text.lower()) == "yes"

    def number(self, mapping: Mapping, key: str, most: float = 1e300) -> str | None:
        """A number from 0 to `most`, as typed."""
        text = self.text(mapping, key)
        if text is None:
            return None
        if not is_number(text := plain_minus(text)):
            self.report(mapping, key, f'"{key}" takes a number, and "{text}" is not one. Write it like 1200.5.')
        elif not 0 <= float(text) <= most:
            allowed = f"from 0 to {most:g}" if float(text) > 0 or most == 1 else "that is not negative"
            self.report(mapping, key, f'"{key}" takes a number {allowed}, not {text}.')
        else:
            return text
        return None

    def numbers_by_class(self, mapping: Mapping, key: str, most: float = 1e300) -> dict[str, float] | None:
        classes = self.mapping(mapping, key, "{yes: 3, no: 1}")
        if classes is None:
            return None
        for name in [name for name, item in classes.items() if item is None]:
            self.report(classes, name, f'"{name}" has no number. Write "class: number", like {{yes: 1200}}.')
        texts = {name: self.number(classes, name, most) for name in classes}
        return {name: native_number(text) for name, text in texts.items() if text is not None} or None

    def mapping(self, mapping: Mapping, key: str, example: str) -> Mapping | None:
        item = mapping.get(key)
        if item is None or isinstance(item, Mapping):
            return item
        self.report(mapping, key, f'"{key}" takes keys with values, like {example}.')
        return None

    def mappings(self, mapping: Mapping, key: str, example: str) -> list[Mapping]:
        items: Item = mapping.get(key, [])
        found = [item for item in items if type(item) is Mapping] if isinstance(items, list) else []
        if not isinstance(items, list) or len(found) < len(items):
            self.report(mapping, key, f'"{key}" takes a list of entries, each like "- {example}".')
        return found

    def texts(self, mapping: Mapping, key: str) -> tuple[str, ...] | None:
        """A list of distinct texts."""
        items = mapping.get(key)
        if items is None:
            return None
        texts = [item for item in items if isinstance(item, str)] if isinstance(items, list) else []
        if not isinstance(items, list) or len(texts) < len(items):
            self.report(mapping, key, f'"{key}" takes a list of values, like [a, b]. Quote any with a colon.')
            return None
        if len(set(texts)) < len(texts):
            seen: set[str] = set()
            twice = next(text for text in texts if text in seen or seen.add(text))  # type: ignore[func-returns-value]
            self.report(mapping, key, f'"{key}" lists "{twice}" twice. Keep one.')
        return tuple(dict.fromkeys(texts))

    @cached_property
    def _lines(self) -> list[str]:
        return self.source.split("\n")
