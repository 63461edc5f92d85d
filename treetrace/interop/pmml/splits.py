"""PMML's predicates, and its rule that the first true child wins, as disjoint branches and a fallback."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from treetrace.interop.assembly import Sketch
from treetrace.interop.pmml.fields import Fields, Truth, attribute
from treetrace.interop.thresholds import condition_for
from treetrace.logic.tidy import tidy
from treetrace.model.conditions import (
    ALWAYS,
    MISSING,
    NEVER,
    PRESENT,
    Condition,
    Test,
    all_of,
    any_of,
    features_in,
    negate,
    not_true,
    sole_subject,
    tests_in,
)
from treetrace.model.errors import LimitError
from treetrace.model.limits import MAX_REGIONS
from treetrace.model.memo import Memo

PREDICATES = frozenset({"True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate"})
_MAX_NESTING = 30  # each level can add parentheses, of which a spec allows few
_OPERATORS = {
    "equal": "=",
    "notEqual": "!=",
    "lessThan": "<",
    "lessOrEqual": "<=",
    "greaterThan": ">",
    "greaterOrEqual": ">=",
    "isMissing": MISSING,
    "isNotMissing": PRESENT,
    "isIn": "in",
    "isNotIn": "not in",
}
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"|(\S+)')
_UNKNOWN = Truth(NEVER, NEVER)

Chain: TypeAlias = Sequence[Truth]
"""A predicate and then its surrogates."""
Entry: TypeAlias = tuple[Condition, Sketch | None]


class Outcomes(NamedTuple):
    """Where a record goes when no child is true, and at an unknown child unless that `counts_as_false`."""

    no_true_child: Sketch | None
    unknown: Sketch | None
    counts_as_false: bool


class Predicates:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.tests: Memo[tuple[str, str, tuple[str, ...]], Truth] = Memo(lambda key: fields.test(*key))
        self.unknown: Memo[Truth, Condition] = Memo(self._unknown)

    def chain(self, predicate: Element, depth: int = 0) -> Chain:
        if predicate.tag != "CompoundPredicate":
            return [self._simple(predicate)]
        if depth > _MAX_NESTING:
            raise LimitError(f"predicates are nested past the limit of {_MAX_NESTING}. Flatten them.")
        chains = [self.chain(part, depth + 1) for part in predicate if part.tag != "Extension"]
        operator = attribute(predicate, "booleanOperator")
        if not chains or operator not in ("surrogate", "and", "or", "xor"):
            raise ValueError(f'a CompoundPredicate has "{operator}" and {len(chains)} parts')
        if operator == "surrogate":
            return [truth for chain in chains for truth in chain]
        return [self._compound(operator, [self.whole(chain) for chain in chains])]

    def whole(self, chain: Chain) -> Truth:
        """The first of a chain that is not unknown."""
        if len(chain) == 1:
            return chain[0]
        unknown: Condition = ALWAYS
        true, false = [], []
        for truth in chain:
            true.append(all_of([unknown, truth.true]))
            false.append(all_of([unknown, truth.false]))
            unknown = self.tidy(all_of([unknown, self.unknown[truth]]))
        return Truth(self.tidy(any_of(true)), self.tidy(any_of(false)))

    def tidy(self, condition: Condition) -> Condition:
        if len(tests_in(condition)) > MAX_REGIONS:
            raise LimitError(f"one predicate comes to more than the limit of {MAX_REGIONS:,} tests. Simplify it.")
        return tidy(self.fields.space, condition, {})

    def _unknown(self, truth: Truth) -> Condition:
        true, false = truth
        if isinstance(true, Test) and true.literals and false == negate(true):  # nearly every predicate
            return Test(true.subject, MISSING)
        return self.tidy(all_of([not_true(true), not_true(false)]))

    def _simple(self, predicate: Element) -> Truth:
        if predicate.tag in ("True", "False"):
            return Truth(ALWAYS, NEVER) if predicate.tag == "True" else Truth(NEVER, ALWAYS)
        if predicate.tag not in PREDICATES:
            raise ValueError(f"a {predicate.tag} stands where a predicate should")
        is_set = predicate.tag == "SimpleSetPredicate"
        name = attribute(predicate, "booleanOperator" if is_set else "operator")
        if name not in _OPERATORS or is_set != name.endswith("In"):
            raise ValueError(f'"{name}" is not an operator of a {predicate.tag}')
        texts: tuple[str, ...] = ()
        if is_set:
            if (array := predicate.findtext("Array")) is None:
                raise ValueError("a SimpleSetPredicate has no Array")
            items = _ARRAY_ITEM.findall(array)
            texts = tuple((quoted or bare).replace('\\"', '"') for quoted, bare in items)
        elif not name.endswith("Missing"):
            texts = (attribute(predicate, "value"),)
        return self.tests[attribute(predicate, "field"), _OPERATORS[name], texts]

    def _compound(self, operator: str, parts: Sequence[Truth]) -> Truth:
        if len(parts) == 1:
            return parts[0]
        if operator == "xor":
            a, b = (self._compound("xor", half) for half in (parts[::2], parts[1::2]))
            true = any_of([all_of([a.true, b.false]), all_of([a.false, b.true])])
            false = any_of([all_of([a.true, b.true]), all_of([a.false, b.false])])
        else:
            join_true, join_false = (all_of, any_of) if operator == "and" else (any_of, all_of)
            true, false = join_true(part.true for part in parts), join_false(part.false for part in parts)
        return Truth(self.tidy(true), self.tidy(false))


def link(predicates: Predicates, node: Sketch, children: dict[Sketch, Chain], outcomes: Outcomes) -> None:
    """Branches take what the children's own predicates decide, and the fallback what is unknown to them."""
    branches = _disjoint_branches(predicates, children, outcomes) or _branches(predicates, children, outcomes)
    fallback = list(_fallback(predicates, children, outcomes))
    if outcomes.unknown and outcomes.unknown is not node and outcomes.unknown not in children:
        branches[outcomes.unknown] = predicates.tidy(_leading_to(outcomes.unknown, fallback))
    last = outcomes.no_true_child
    if last and last.id == node.id and branches[last] == NEVER:
        # No branch can lead to the leaf in this node's place, so what the fallback sends there stops here.
        del branches[last]
        fallback = [(when, node if go is last else go) for when, go in fallback]
    node.branches = [(when, child) for child, when in branches.items() if child and child is not node]
    node.fallback = fallback
    if predicates.fields.rejections:
        _reject(node, dict(predicates.fields.rejections))


def _reject(node: Sketch, rejections: dict[str, Condition]) -> None:
    """A rejected value ends the route where it is first needed."""

    def needed_by(*conditions: Condition) -> Condition:
        return any_of(rejections.pop(name, NEVER) for name in features_in(*conditions))

    node.undecided = needed_by(*(when for when, _ in node.branches))
    entries: list[Entry] = [(node.undecided, None)]
    for when, go in node.fallback:
        entries += [(needed_by(when), None), (when, go)]
    node.fallback = entries


def _disjoint_branches(
    predicates: Predicates, children: dict[Sketch, Chain], outcomes: Outcomes
) -> dict[Sketch | None, Condition]:
    """Siblings that take different values of one feature, perhaps thousands, need not mention each other."""
    unknown, *others = {predicates.unknown[chain[0]] for chain in children.values()}
    if others or not isinstance(unknown, Test) or unknown.operator != MISSING:
        return {}
    space, name = predicates.fields.space, str(unknown.subject)
    whens: dict[Sketch | None, Condition] = {child: chain[0].true for child, chain in children.items()}
    if name in predicates.fields.split_on_missing or set(map(sole_subject, whens.values())) != {name}:
        return {}
    left = ~space.sets[unknown]
    for when in whens.values():
        if space.sets[when] - left:
            return {}
        left -= space.sets[when]
    tests = tuple(test for when in whens.values() for test in tests_in(when))
    return {**whens, outcomes.no_true_child: condition_for(space, name, left, tests)}


def _branches(
    predicates: Predicates, children: dict[Sketch, Chain], outcomes: Outcomes
) -> dict[Sketch | None, Condition]:
    """Where a leaf is for missing values alone, the branches on the way to it say where those go."""
    branches: dict[Sketch | None, Condition] = {}
    passed: Condition = ALWAYS
    unknown = []
    for child, (head, *surrogates) in children.items():
        branches[child] = all_of([passed, head.true])
        is_stated = not surrogates and not predicates.fields.split_on_missing.isdisjoint(features_in(*head))
        if is_stated and outcomes.unknown in children:
            unknown.append(all_of([passed, predicates.unknown[head]]))
        failed = not_true(head.true) if is_stated and outcomes.counts_as_false else head.false
        passed = predicates.tidy(all_of([passed, failed]))
    if unknown:
        branches[outcomes.unknown] = any_of([branches[outcomes.unknown], *unknown])
    branches[outcomes.no_true_child] = passed
    return branches


def _fallback(predicates: Predicates, children: dict[Sketch, Chain], outcomes: Outcomes) -> Iterator[Entry]:
    """The whole rule, in order. Assembly drops the entries that the branches leave nothing to."""
    # While the siblings' predicates are unknown together, each round of surrogates reads as a split.
    while True:
        unknown = {child: predicates.unknown[chain[0]] for child, chain in children.items()}
        if len(shared := set(unknown.values()) - {NEVER}) != 1 or ALWAYS in shared:
            break
        known = not_true(shared.pop())
        for child, chain in children.items():
            yield all_of([known, chain[0].true]) if unknown[child] == NEVER else chain[0].true, child
        yield known, outcomes.no_true_child
        children = {
            child: chain[:1] if unknown[child] == NEVER else chain[1:] or [_UNKNOWN]
            for child, chain in children.items()
        }
    for child, chain in children.items():
        truth = predicates.whole(chain)
        yield truth.true, child
        if not outcomes.counts_as_false:
            yield predicates.unknown[truth], outcomes.unknown
    yield ALWAYS, outcomes.no_true_child


def _leading_to(go: Sketch, entries: Sequence[Entry]) -> Condition:
    """True where the first entry that is true leads to `go`."""
    condition: Condition = NEVER
    for when, target in reversed(entries):
        condition = any_of([when, condition]) if target is go else all_of([not_true(when), condition])
    return condition
