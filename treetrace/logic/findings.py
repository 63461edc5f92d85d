"""The proof's findings in words, each with its cure."""

import math
from collections.abc import Iterator

from treetrace.logic.describe import describe, without_limits
from treetrace.logic.examples import example_record
from treetrace.logic.regions import Region, on_its_axis, partition
from treetrace.logic.rules import RuleBook
from treetrace.model.conditions import Condition, Literal, Test, all_of, features_in, tests_in
from treetrace.model.errors import Problem, did_you_mean, nearest
from treetrace.model.notation import show, show_literal
from treetrace.model.numbers import is_number
from treetrace.model.sets import Intervals, Levels
from treetrace.model.tree import Node, Tree

_ADD_A_BRANCH = 'add a branch for it, or one with "when: otherwise".'


class Wording:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.space = tree.space
        self.rules = RuleBook(tree)

    def missing_codes(self, name: str) -> Test | None:
        """True of the numbers that a feature declares to mean missing."""
        feature = self.tree.features[name]
        codes = tuple(Literal(text) for text in feature.missing if is_number(text))
        return Test(name, "in", codes) if codes and feature.type in ("number", "integer") else None

    def overlap(self, node: Node, earlier: Node, child: Node, witness: Region) -> Problem:
        values = show(self._values(witness, [earlier.when, child.when]))
        cure = _overlap_cure(earlier.when, child.when)
        message = f'Two branches take {values}: "{show(earlier.when)}" and "{show(child.when)}". {cure}'
        return self._flaw("overlap", message, node, child, witness)

    def gap(self, node: Node, witness: Region) -> Problem:
        conditions = [child.when for child in node.children]
        values = self._values(witness, conditions)
        message = f"No branch takes {show(values)}. {self._gap_cure(values, witness, conditions)}"
        return self._flaw("gap", message, node, node.children[0], witness)

    def unreachable(self, node: Node, child: Node) -> Problem:
        names = set(features_in(child.when))
        above = [c for c in self.rules.reaching(node).clauses if names.intersection(features_in(c))]
        if not partition(self.space, child.when, [{}])[0]:
            reason = "is left nothing by its siblings" if child.otherwise else "holds for no valid value"
        elif above:
            reason = f'cannot hold below "{show(all_of(above))}"'
        else:
            reason = 'holds only for values that are "undecided"'
        text = "otherwise" if child.otherwise else show(child.when)
        message = f'"{text}" {reason}, so no record reaches node {child.id}. Correct or remove the branch.'
        return Problem("unreachable", message, child.position, child.id)

    def _flaw(self, kind: str, message: str, node: Node, shown: Node, witness: Region) -> Problem:
        example = example_record(self.space, witness)
        if example is None:
            message += " No such record was found, but the proof takes each sum or ratio to be free of its features."
        return Problem(kind, message, shown.position, node.id, example)

    def _values(self, region: Region, conditions: list[Condition]) -> Condition:
        """The region, as far as the conditions' subjects go, in their literals."""
        tests = [on_its_axis(self.space, test) for condition in conditions for test in tests_in(condition)]
        tests += filter(None, map(self.missing_codes, features_in(*conditions)))
        parts = []
        for subject in dict.fromkeys(test.subject for test in tests if test.subject in region):
            values = without_limits(region[subject], self.space.axes[subject].domain)
            parts.append(describe(self.space, subject, values, [t for t in tests if t.subject == subject]))
        return all_of(parts)

    def _gap_cure(self, values: Condition, region: Region, conditions: list[Condition]) -> str:
        tests = [test for condition in conditions for test in tests_in(condition)]
        if isinstance(values, Test) and values.operator == "=":
            strict = [t for t in tests if t.operator in ("<", ">") and t.literals == values.literals]
            if cures := dict.fromkeys(f'"{t.operator}= {show_literal(t.literals[0])}"' for t in strict):
                return f"Write {' or '.join(cures)}."
        name = tests[0].subject if tests else None
        if isinstance(name, str) and name in region:
            feature, left = self.tree.features[name], region[name]
            if isinstance(left, Levels) and left.excluded:
                return f'Declare the "levels" of {name} under "features", or {_ADD_A_BRANCH}'
            if feature.type == "number" and isinstance(left, Intervals) and _has_no_whole_number(left):
                return f'If {name} is always whole, declare it "type: integer". Else {_ADD_A_BRANCH}'
        return _ADD_A_BRANCH.capitalize()


def _has_no_whole_number(values: Intervals) -> bool:
    return all(low is not None and high is not None and math.ceil(low) >= high for low, high in values.spans())


def _overlap_cure(first: Condition, second: Condition) -> str:
    are_mirrored = {first.operator, second.operator} == {"<=", ">="}
    if are_mirrored and isinstance(first, Test) and isinstance(second, Test) and first.literals == second.literals:
        threshold = show_literal(first.literals[0])
        return f'Write "< {threshold}" or "> {threshold}" in one of them.'
    return "Narrow one of them."


def unused_declarations(tree: Tree) -> Iterator[Problem]:
    """Limits that are never enforced, and declarations that seem meant for another name."""
    used = set(tree.used_features)
    undeclared = [name for name in tree.used_features if tree.features[name].position is None]
    for name, feature in tree.features.items():
        if name in used:
            continue
        if feature.min is not None or feature.max is not None:
            message = (
                f'No split tests {name}, so its "min" or "max" is never enforced. To exclude records, put '
                f'"undecided" on the root.{did_you_mean(name, undeclared)}'
            )
            yield Problem("unused", message, feature.position)
        elif feature.position and (meant := nearest(name, undeclared, cutoff=0.85)):
            message = f'No split tests {name}, so its declaration has no effect. Did you mean "{meant}"?'
            yield Problem("unused", message, feature.position)
