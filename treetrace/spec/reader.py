"""A spec's text to a tree. Reading goes on past each fault, so that one run finds them all."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from treetrace.model.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Test,
    all_of,
    negate,
    subject_features,
    tests_in,
)
from treetrace.model.errors import LimitError, Position, Problem, SpecError, TreetraceError
from treetrace.model.features import NUMERIC_TYPES
from treetrace.model.limits import MAX_DEPTH, MAX_NODES, MAX_SPEC_BYTES
from treetrace.model.results import Result, Target
from treetrace.model.space import Space
from treetrace.model.tree import STOP, Fallback, Node, Split, Tree
from treetrace.spec.document import TOO_DEEP, TOO_MANY, Item, Mapping, read_document
from treetrace.spec.features import read_features
from treetrace.spec.fields import Fields
from treetrace.spec.syntax import ConditionError, parse_condition
from treetrace.spec.target import read_result, read_target, result_faults

FORMAT_VERSION = "1"
_SPEC_KEYS = ("treetrace", "name", "description", "target", "features", "tree")
_NODE_KEYS = dict.fromkeys(
    (
        "when",
        "branches",
        "predict",
        "id",
        "n",
        "weight",
        "counts",
        "probabilities",
        "undecided",
        "fallback",
        "note",
    )
)


class Draft(NamedTuple):
    """A tree as far as it could be read. `unsound` has the text of each split too faulty to prove."""

    tree: Tree | None
    problems: list[Problem]
    unsound: dict[str, str] | None = None


def read_bytes(path: Path) -> bytes:
    """The content of a spec or model file, within the limit on its size."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_SPEC_BYTES
            data = b"" if too_large else file.read(MAX_SPEC_BYTES + 1)
    except OSError as error:
        raise TreetraceError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(data) > MAX_SPEC_BYTES:
        raise LimitError(f"{path} is past the limit of {MAX_SPEC_BYTES // 2**20} MB for a spec.")
    return data


def decode(data: bytes, file: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TreetraceError(f"{file}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_spec(source: str, file: str) -> Draft:
    try:
        document, problems = read_document(source, file)
    except SpecError as error:
        return Draft(None, list(error.problems))
    return _Reader(Fields(source, problems), file).read(document)


@dataclass(slots=True)
class _Entry:
    """A node's mapping, at one of the places where it stands: an alias puts it in several."""

    mapping: Mapping
    id: str = ""
    children: list["_Entry"] = field(default_factory=list)
    result: Result = field(default=Result())


class _Reader:
    def __init__(self, fields: Fields, file: str) -> None:
        self.fields = fields
        self.file = file
        self.unsound: dict[str, str] = {}
        self.parsed: dict[str, Condition | ConditionError] = {}
        self.faulty_features: set[str] = set()
        self.space = Space({})

    def read(self, spec: Item) -> Draft:
        fields = self.fields
        root = self.find_root(spec)
        if root is None or not isinstance(spec, Mapping):
            return Draft(None, fields.problems)
        entries = self.list_entries(root)
        self.assign_ids(entries)
        for entry in entries:
            fields.node = entry.id
            entry.result = read_result(fields, entry.mapping)
        fields.node = None
        features, self.faulty_features = read_features(fields, spec, self.parse_conditions(entries))
        self.space = Space(features)
        target = read_target(fields, spec, [entry.result for entry in entries])
        name, description = fields.text(spec, "name"), fields.text(spec, "description")
        tree = Tree(self.build(entries, target), features, target, name, description)
        vars(tree)["space"] = self.space  # it already holds the value set of every test
        return Draft(tree, fields.problems, self.unsound)

    def find_root(self, spec: Item) -> Mapping | None:
        fields = self.fields
        needed = 'A spec needs the key "tree", with the root node under it.'
        if not isinstance(spec, Mapping):
            fields.problems.append(Problem("schema", needed, Position(1, 1)))
            return None
        version = fields.text(spec, "treetrace")
        if version is not None and version.strip().removesuffix(".0") != FORMAT_VERSION:
            message = f'This treetrace reads format {FORMAT_VERSION}, not "{version}". Upgrade treetrace.'
            fields.report(spec, "treetrace", message)
            return None
        fields.check_keys(spec, _SPEC_KEYS, "a spec")
        if spec.get("tree") is None:
            fields.report(spec, "tree", needed)
        return fields.mapping(spec, "tree", "{branches: [...]}")

    def list_entries(self, root: Mapping) -> list[_Entry]:
        """In pre-order."""
        entries: list[_Entry] = []
        stack = [(_Entry(root), 0)]
        while stack:
            entry, depth = stack.pop()
            entries.append(entry)
            mapping = entry.mapping
            if depth > MAX_DEPTH or len(entries) > MAX_NODES:
                reason = TOO_DEEP if depth > MAX_DEPTH else TOO_MANY
                raise LimitError(f"{self.file}:{mapping.position().line}: the spec {reason}")
            if not mapping.keys() <= _NODE_KEYS.keys():
                self.fields.check_keys(mapping, _NODE_KEYS, "a node")
            if "branches" in mapping:
                entry.children = list(map(_Entry, self.fields.mappings(mapping, "branches", "when: x < 1")))
                stack += [(child, depth + 1) for child in reversed(entry.children)]
        return entries

    def assign_ids(self, entries: list[_Entry]) -> None:
        taken: dict[str, Mapping] = {}
        for entry in entries:
            stated = self.fields.text(entry.mapping, "id")
            if stated in taken:
                line = taken[stated].position("id").line
                self.fields.report(entry.mapping, "id", f'The id "{stated}" is taken on line {line}. Change one.')
            elif stated in (STOP, ""):
                self.fields.report(entry.mapping, "id", f'An id cannot be "{stated}". Choose another.')
            elif stated is not None:
                entry.id, taken[stated] = stated, entry.mapping
        free = (number for number in map(str, count(1)) if number not in taken)
        for entry in entries:
            entry.id = entry.id or next(free)

    def parse_conditions(self, entries: list[_Entry]) -> list[Test]:
        """Parse each distinct text once. Features take their types from the tests."""
        texts: list[Item] = []
        for entry in entries:
            texts.append(entry.mapping.get("when"))
            if entry.children:
                texts.append(entry.mapping.get("undecided"))
                if isinstance(fallback := entry.mapping.get("fallback"), list):
                    texts += [item.get("when") for item in fallback if isinstance(item, Mapping)]
        parsed = (self.parse(text) for text in dict.fromkeys(t for t in texts if isinstance(t, str)))
        return [test for c in parsed if not isinstance(c, ConditionError) for test in tests_in(c)]

    def parse(self, text: str) -> Condition | ConditionError:
        if text not in self.parsed:
            try:
                self.parsed[text] = parse_condition(text)
            except ConditionError as error:
                self.parsed[text] = error
        return self.parsed[text]

    def condition(self, mapping: Mapping, key: str) -> Condition | None:
        """None where it is faulty."""
        if mapping.get(key) is None:
            self.fields.report(mapping, key, f'This needs a condition under "{key}", like "{key}: x < 1".')
        text = self.fields.text(mapping, key)
        condition = None if text is None else self.parse(text)
        if isinstance(condition, ConditionError):
            self.fields.report_in_value("syntax", mapping, key, condition.offset, str(condition))
            return None
        try:
            return condition if condition and all(map(self.is_sound, tests_in(condition))) else None
        except ValueError as error:
            self.fields.report_in_value("schema", mapping, key, 0, str(error))
            return None

    def is_sound(self, test: Test) -> bool:
        """Raises ValueError where the test does not fit its features' types."""
        for name in subject_features(test.subject):
            if name in self.faulty_features or name not in self.space.features:
                return False
            if name != test.subject and (kind := self.space.features[name].type) not in NUMERIC_TYPES:
                raise ValueError(f"{name} is a {kind}, so it cannot be in a sum or a ratio. Make it a number.")
        return self.space.sets[test] is not None

    def build(self, entries: list[_Entry], target: Target) -> Node:
        """Children before parents; a node is finished by its parent, which knows its siblings."""
        splits: dict[str, Split | None] = {}
        for entry in reversed(entries):
            splits[entry.id] = self.split(entry, splits, target)
        root = entries[0]
        if "when" in root.mapping:
            self.fields.report(root.mapping, "when", 'The root has no "when". Put conditions under "branches".')
        return self.node(root, ALWAYS, False, splits[root.id], target)

    def node(self, entry: _Entry, when: Condition, otherwise: bool, split: Split | None, target: Target) -> Node:
        fields, mapping = self.fields, entry.mapping
        fields.node = entry.id
        note = fields.text(mapping, "note")
        node = Node(entry.id, when, entry.result, split, otherwise, note, mapping.position("when"))
        needs_result = node.is_leaf and (split is not None or "branches" not in mapping)
        for key, message in result_faults(target, entry.result, needs_result):
            if key is not None or not isinstance(mapping.get("predict"), list | dict):
                fields.report(mapping, key, message)
        return node

    def split(self, entry: _Entry, splits: dict[str, Split | None], target: Target) -> Split | None:
        fields, mapping = self.fields, entry.mapping
        fields.node = entry.id
        if not entry.children:
            self.check_leaf(mapping)
            return None
        undecided = self.condition(mapping, "undecided") if "undecided" in mapping else None
        if undecided is None and "undecided" in mapping:
            self.mark_unsound(entry)
            undecided = ALWAYS  # nothing is known to get past it
        if len(entry.children) == 1 and undecided is None:
            fields.report(mapping, "branches", 'A split needs two or more branches, or one beside "undecided".')
            self.mark_unsound(entry)
        fallback = self.fallback(entry) if "fallback" in mapping else ()
        children = [
            self.node(child, when, otherwise, splits.pop(child.id), target)
            for child, (when, otherwise) in zip(entry.children, self.branch_conditions(entry), strict=True)
        ]
        return Split(tuple(children), undecided, fallback)

    def mark_unsound(self, entry: _Entry) -> None:
        texts = [entry.mapping.get("undecided"), *(child.mapping.get("when") for child in entry.children)]
        self.unsound[entry.id] = " ".join(text for text in texts if isinstance(text, str)) + " "

    def check_leaf(self, mapping: Mapping) -> None:
        if mapping.get("branches") == []:
            self.fields.report(mapping, "branches", 'There are no branches. Add some, or remove "branches".')
        for key in ("undecided", "fallback"):
            if key in mapping and "branches" not in mapping:
                self.fields.report(mapping, key, f'Only a split has "{key}". Move it beside "branches".')

    def branch_conditions(self, entry: _Entry) -> list[tuple[Condition, bool]]:
        """Each child's condition and whether it is `otherwise`. A faulty one reads as `never`."""
        stated: dict[int, Condition | None] = {}
        for index, child in enumerate(entry.children):
            self.fields.node = child.id
            text = child.mapping.get("when")
            if not (isinstance(text, str) and text.strip().lower() == "otherwise"):
                stated[index] = self.condition(child.mapping, "when")
            elif index > len(stated):
                self.fields.report(child.mapping, "when", 'A split has one "otherwise". Give this a condition.')
                stated[index] = None
        if None in stated.values():
            self.mark_unsound(entry)
        rest: Condition = NEVER
        if len(stated) < len(entry.children):
            rest = all_of(negate(condition or ALWAYS) for condition in stated.values())
        return [(stated.get(i, rest) or NEVER, i not in stated) for i in range(len(entry.children))]

    def fallback(self, entry: _Entry) -> tuple[Fallback, ...]:
        ids = [child.id for child in entry.children]
        entries = []
        for item in self.fields.mappings(entry.mapping, "fallback", "{when: x < 1, go: ID}"):
            self.fields.check_keys(item, ("when", "go"), "a fallback entry")
            when = self.condition(item, "when") if "when" in item else ALWAYS
            go = self.fields.text(item, "go")
            if go is None or go not in (*ids, STOP):
                message = f'"go" takes "stop" or the id of one of this split\'s children: {", ".join(ids)}.'
                self.fields.report(item, "go", message)
            elif when is not None:
                entries.append(Fallback(go, when))
                continue
            self.mark_unsound(entry)
            break
        return tuple(entries)
