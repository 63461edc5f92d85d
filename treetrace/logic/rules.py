"""Rules: the conditions on the way to a leaf, merged into their tightest form."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from treetrace.logic.describe import describe
from treetrace.logic.regions import partition
from treetrace.logic.tidy import tidy
from treetrace.model.conditions import (
    ALWAYS,
    MISSING,
    NEVER,
    ORDERINGS,
    Condition,
    Junction,
    Subject,
    Test,
    all_of,
    any_of,
    conjuncts,
    features_in,
    not_true,
    sole_subject,
    tests_in,
)
from treetrace.model.memo import Memo
from treetrace.model.notation import show, show_conjunct, show_literal, show_subject
from treetrace.model.space import Space
from treetrace.model.tree import STOP, Node, Split, Tree


class Clause(NamedTuple):
    """All that a rule says about one subject, or one condition that mixes several."""

    condition: Condition
    text: str


class Conjunction:
    """A rule under construction. `also` leaves it as it is, so the rules of a tree share their beginnings."""

    __slots__ = ("_clauses", "_merge")

    def __init__(self, merge: Memo[tuple[Condition, ...], Clause], clauses: dict[object, Clause]) -> None:
        self._merge = merge
        self._clauses = clauses

    @classmethod
    def empty(cls, space: Space) -> "Conjunction":
        return cls(Memo(lambda parts: _merged(space, parts), size=50_000), {})

    def also(self, condition: Condition) -> "Conjunction":
        clauses = self._clauses.copy()
        groups: dict[object, list[Condition]] = {}
        for part in conjuncts(condition):
            groups.setdefault(sole_subject(part) or part, []).append(part)
        for key, parts in groups.items():
            if key in clauses and clauses[key].condition != ALWAYS:
                parts.insert(0, clauses[key].condition)
            clauses[key] = self._merge[tuple(parts)]
        return Conjunction(self._merge, clauses)

    @property
    def clauses(self) -> list[Condition]:
        """In order of first appearance."""
        clauses = [clause.condition for clause in self._clauses.values() if clause.condition != ALWAYS]
        return [NEVER] if NEVER in clauses else clauses

    @property
    def condition(self) -> Condition:
        return all_of(self.clauses)

    def __str__(self) -> str:
        texts = [clause.text for clause in self._clauses.values() if clause.text != "always"]
        return " and ".join(texts) if len(texts) > 1 and "never" not in texts else show(self.condition)


def _merged(space: Space, parts: tuple[Condition, ...]) -> Clause:
    merged = parts[0]
    subject = sole_subject(merged)
    if subject is not None and (len(parts) > 1 or merged.operator not in ORDERINGS):
        merged = _tightest(space, subject, Junction("and", parts))
    return Clause(merged, show_conjunct(merged))


def _tightest(space: Space, subject: Subject, both: Junction) -> Condition:
    values = space.sets[both.parts[0]]
    for part in both.parts[1:]:
        values &= space.sets[part]
    tests = tests_in(both)
    same = (test for test in reversed(tests) if test.operator in ORDERINGS and space.sets[test] == values)
    return next(same, None) or describe(space, subject, values, tests)


class Boundary(NamedTuple):
    """A threshold of a rule, and whether a value equal to it is inside."""

    feature: str
    threshold: str
    operator: str
    included: bool


@dataclass(frozen=True)
class Rule:
    """One leaf's rule. `fallback` says that a fallback can also bring records here."""

    leaf: str
    rule: str
    prediction: float | str | None
    n: int | None
    probabilities: dict[str, float] | None
    boundaries: list[Boundary]
    fallback: bool
    node: Node = field(repr=False, compare=False)
    clauses: list[Condition] = field(repr=False, compare=False)

    @property
    def counts(self) -> dict[str, float] | None:
        return dict(self.node.result.counts) if self.node.result.counts else None


class RuleBook:
    """The rules of one tree, each worked out when it is first asked for."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.start = Conjunction.empty(tree.space)
        self.branch: Memo[Node, Condition] = Memo(self._branch)
        """What is true of a record that takes a node's branch."""
        self._reaching = {tree.root: self.start}

    def reaching(self, node: Node) -> Conjunction:
        """The rule of the route to a node without fallback."""
        unknown = []
        while node not in self._reaching:
            unknown.append(node)
            node = self.tree.parents[node]
        rule = self._reaching[node]
        for child in reversed(unknown):
            rule = self._reaching[child] = rule.also(self.branch[child])
        return rule

    def rules(self, leaves: Iterable[Node], raw: bool = False) -> list[Rule]:
        return [self._rule(leaf, raw) for leaf in leaves]

    def _branch(self, node: Node) -> Condition:
        split = self.tree.parents[node].split
        assert split is not None
        if split.undecided is None or all(entry.go == node.id for entry in split.fallback):
            return node.when
        overlap, _ = partition(self.tree.space, all_of([node.when, split.undecided]), [{}])
        return all_of([node.when, not_true(split.undecided)]) if overlap else node.when

    def _rule(self, leaf: Node, raw: bool) -> Rule:
        stop = tidy(self.tree.space, stop_condition(leaf.split), {}) if leaf.split else ALWAYS
        merged = self.reaching(leaf).also(stop)
        clauses, text = merged.clauses, str(merged)
        if raw:
            steps = [*(self.branch[node] for node in self.tree.path_to(leaf)[1:]), stop]
            clauses = [step for step in steps if step != ALWAYS]
            text = " and ".join(map(show_conjunct, clauses)) if len(clauses) > 1 else show(all_of(clauses))
        boundaries = [
            Boundary(show_subject(t.subject), show_literal(t.literals[0]), t.operator, "=" in t.operator)
            for t in dict.fromkeys(test for clause in clauses for test in tests_in(clause))
            if t.operator in ORDERINGS
        ]
        result = leaf.result
        prediction, fallback = (
            self.tree.target.prediction(result),
            leaf in self.below_fallback or bool(leaf.split),
        )
        return Rule(leaf.id, text, prediction, result.n, result.shares(), boundaries, fallback, leaf, clauses)

    @cached_property
    def below_fallback(self) -> set[Node]:
        """The nodes that some record reaches with the help of a fallback."""
        below: set[Node] = set()
        for node in self.tree.nodes:
            targets = {entry.go for entry in node.split.fallback} if node.split else set()
            below.update(child for child in node.children if node in below or child.id in targets)
        return below


def fallback_condition(split: Split, tried: int, undecided: bool, missing: Collection[str]) -> Condition:
    """What is true of a record for which no branch, nor any of the first `tried` entries, decided."""
    reasons = [split.undecided] if undecided and split.undecided else []
    failed = [] if reasons else [child.when for child in split.children]
    for group in (failed, *([entry.when] for entry in split.fallback[:tried])):
        reasons += [Test(name, MISSING) for name in features_in(*group) if name in missing]
        reasons += [not_true(condition, missing) for condition in group]
    return all_of(reasons)


def stop_condition(split: Split) -> Condition:
    """True of exactly the records that a fallback stops at this split."""
    unplaced = all_of(not_true(child.when) for child in split.children)
    reasons = [any_of([split.undecided, unplaced]) if split.undecided else unplaced]
    stops: Condition = NEVER
    for entry in reversed(split.fallback):
        stops = any_of([entry.when, stops]) if entry.go == STOP else all_of([not_true(entry.when), stops])
    return all_of([*reasons, stops])
