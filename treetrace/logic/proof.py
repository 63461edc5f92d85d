"""The proof that, at every split, each value that can arrive takes exactly one branch.

Each node keeps one region: the hull of all that can arrive. A hull may hold more than really arrives,
so a flaw found in one is reported only if a record in it can get there.
"""

import math
from collections.abc import Collection, Iterator

from treetrace.logic.describe import describe, without_limits
from treetrace.logic.examples import example_record, narrow_to_arrivals
from treetrace.logic.regions import (
    Region,
    all_present,
    divide,
    fall_back,
    hull,
    normalised,
    partition,
    set_aside_undecided,
)
from treetrace.logic.rules import RuleBook
from treetrace.logic.summaries import summary_problems
from treetrace.model.conditions import (
    Condition,
    Test,
    all_of,
    any_of,
    features_in,
    tests_in,
)
from treetrace.model.errors import LimitError, Problem, did_you_mean
from treetrace.model.notation import show, show_literal
from treetrace.model.sets import Intervals
from treetrace.model.tree import Node, Split, Tree


def prove(tree: Tree, unsound: Collection[str] = ()) -> list[Problem]:
    """Every gap, overlap and warning. Splits whose ids are `unsound` are passed through unjudged."""
    prover = _Prover(tree)
    stack: list[tuple[Node, Region]] = [(tree.root, {})]
    while stack:
        node, region = stack.pop()
        if node.split:
            try:
                stack += reversed(prover.split(node, node.split, region, judge=node.id not in unsound))
            except LimitError as error:
                line = f" (line {node.position.line})" if node.position else ""
                raise LimitError(f"Node {node.id}{line}: {error}") from None
    return [*prover.problems, *summary_problems(tree), *(() if unsound else _unused_limits(tree))]


def arrivals(tree: Tree) -> Iterator[tuple[Node, Region]]:
    """Each node of a proved tree that can be reached, in pre-order, with the hull of what arrives."""
    stack: list[tuple[Node, Region | None]] = [(tree.root, {})]
    while stack:
        node, region = stack.pop()
        if region is not None:
            yield node, region
            if node.split:
                stack += reversed(_hulls(node.split, *divide(tree.space, node.split, region)[:2]))


def splits_without_missing_rule(tree: Tree) -> Iterator[tuple[Node, list[str]]]:
    """Each split that leaves a record undetermined for a missing value, with the features concerned."""
    space = tree.space
    for node, region in arrivals(tree):
        if node.split and not any(not tests_in(entry.when) for entry in node.split.fallback):
            _, rest = set_aside_undecided(space, node.split, region)
            _, rest = partition(space, any_of(child.when for child in node.children), rest)
            _, rest = fall_back(space, node.split, rest)
            needed = features_in(*(child.when for child in node.children))
            if names := [name for name in needed if any(name not in r or r[name].missing for r in rest)]:
                yield node, names


def _hulls(
    split: Split, branches: list[list[Region]], fallbacks: list[list[Region]]
) -> list[tuple[Node, Region | None]]:
    sent: dict[str, list[Region]] = {}
    for entry, regions in zip(split.fallback, fallbacks, strict=True):
        sent.setdefault(entry.go, []).extend(regions)
    return [(c, hull(taken + sent.get(c.id, []))) for c, taken in zip(split.children, branches, strict=True)]


class _Prover:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.space = tree.space
        self.rules = RuleBook(tree)
        self.problems: list[Problem] = []

    def split(self, node: Node, split: Split, region: Region, judge: bool) -> list[tuple[Node, Region]]:
        """Judge one split, and give what arrives at each child that can be reached."""
        undecided, rest = set_aside_undecided(self.space, split, region)
        branches: list[list[Region]] = []
        covered: list[Region] = []
        for child in split.children:
            shared, _ = partition(self.space, child.when, covered) if covered else ([], [])
            if shared:
                shared = self.overlap(node, child, branches)
            taken, rest = partition(self.space, child.when, rest)
            branches.append(taken + shared)
            if child is not split.children[-1] and (whole := hull(covered + taken)) is not None:
                covered = [whole]
        if judge and rest:
            self.gap(node, split, rest)
        hulls = _hulls(split, branches, fall_back(self.space, split, undecided + rest)[0])
        self.problems += [self.unreachable(node, child) for child, arriving in hulls if arriving is None and judge]
        return [(child, arriving) for child, arriving in hulls if arriving is not None]

    def overlap(self, node: Node, child: Node, branches: list[list[Region]]) -> list[Region]:
        """Report the first earlier branch that shares records with the child's, and give all that is shared."""
        shared: list[Region] = []
        reported = False
        for earlier, taken in zip(node.children, branches, strict=False):
            both, _ = partition(self.space, child.when, taken)
            shared += both
            if both and not reported and (witness := narrow_to_arrivals(self.tree, node, both)) is not None:
                values = show(self.values_of(both[0], [earlier.when, child.when]))
                message = (
                    f'Two branches take {values}: "{show(earlier.when)}" and "{show(child.when)}". '
                    f"{_overlap_cure(earlier.when, child.when)}"
                )
                self.problems.append(
                    Problem("overlap", message, child.position, node.id, example_record(self.space, witness))
                )
                reported = True
        return shared

    def gap(self, node: Node, split: Split, rest: list[Region]) -> None:
        conditions = [child.when for child in split.children]
        tests = tests_in(conditions[0])
        if len(rest) == 1 and tests and not _may_be_present(rest[0], tests[0]):
            return  # the usual case: only the missing value is left
        gaps, _ = partition(self.space, all_present(features_in(*conditions)), rest)
        witness = narrow_to_arrivals(self.tree, node, gaps) if gaps else None
        if witness is not None:
            values = self.values_of(gaps[0], conditions)
            message = f"No branch takes {show(values)}. {self.gap_cure(values, gaps[0], conditions)}"
            self.problems.append(
                Problem("gap", message, split.children[0].position, node.id, example_record(self.space, witness))
            )

    def values_of(self, region: Region, conditions: list[Condition]) -> Condition:
        """The region, as far as the conditions' subjects go, in their literals."""
        tests = [t if isinstance(t.subject, str) else normalised(t) for c in conditions for t in tests_in(c)]
        parts = []
        for subject in dict.fromkeys(test.subject for test in tests if test.subject in region):
            values = without_limits(region[subject], self.space.axes[subject].domain)
            parts.append(describe(self.space, subject, values, [t for t in tests if t.subject == subject]))
        return all_of(parts)

    def gap_cure(self, values: Condition, region: Region, conditions: list[Condition]) -> str:
        general = 'add a branch for it, or one with "when: otherwise".'
        tests = [test for condition in conditions for test in tests_in(condition)]
        if isinstance(values, Test) and values.operator == "=":
            strict = [t for t in tests if t.operator in ("<", ">") and t.literals == values.literals]
            if strict:
                cures = (f'"{test.operator}= {show_literal(test.literals[0])}"' for test in strict)
                return f"Write {' or '.join(cures)}."
        name = tests[0].subject if tests else None
        if isinstance(name, str) and name in region:
            feature, left = self.tree.features[name], region[name]
            if feature.type == "category" and feature.levels is None:
                return f'Declare the "levels" of {name} under "features", or {general}'
            if feature.type == "number" and isinstance(left, Intervals) and _has_no_whole_number(left):
                return f'If {name} is always whole, declare it "type: integer". Else {general}'
        return general.capitalize()

    def unreachable(self, node: Node, child: Node) -> Problem:
        names = set(features_in(child.when))
        above = [c for c in self.rules.reaching(node).clauses if names.intersection(features_in(c))]
        alone, _ = partition(self.space, child.when, [{}])
        if child.otherwise and not alone:
            reason = "is left nothing by its siblings"
        elif not alone:
            reason = "holds for no valid value"
        elif above:
            reason = f'cannot hold below "{show(all_of(above))}"'
        else:
            reason = 'holds only for values that are "undecided"'
        text = "otherwise" if child.otherwise else show(child.when)
        message = f'"{text}" {reason}, so no record reaches node {child.id}. Correct or remove the branch.'
        return Problem("unreachable", message, child.position, child.id)


def _may_be_present(region: Region, test: Test) -> bool:
    return test.subject not in region or region[test.subject].has_present()


def _has_no_whole_number(values: Intervals) -> bool:
    return all(low is not None and high is not None and math.ceil(low) >= high for low, high in values.spans())


def _overlap_cure(first: Condition, second: Condition) -> str:
    are_mirrored = {first.operator, second.operator} == {"<=", ">="}
    if are_mirrored and isinstance(first, Test) and isinstance(second, Test) and first.literals == second.literals:
        threshold = show_literal(first.literals[0])
        return f'Write "< {threshold}" or "> {threshold}" in one of them.'
    return "Narrow one of them."


def _unused_limits(tree: Tree) -> Iterator[Problem]:
    for name, feature in tree.features.items():
        if (feature.min is not None or feature.max is not None) and name not in tree.used_features:
            message = (
                f'No split tests {name}, so its "min" or "max" is never enforced. To exclude records, put '
                f'"undecided" on the root.{did_you_mean(name, tree.used_features)}'
            )
            yield Problem("unused", message, feature.position)
