"""The rule of a record whose end has no stored one, joined from its steps as the query runs.

The ways to reach an end by fallbacks multiply with depth, so they cannot be listed. Instead each split adds
" and <what happened here>" if the record's end lies past it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sqlglot import exp

from treetrace.interop.sql.conditions import Conditions
from treetrace.interop.sql.ends import Ends
from treetrace.interop.sql.terms import Arm, Sql, between, call, case, chained, text, whole
from treetrace.logic.rules import Conjunction
from treetrace.logic.tidy import tidy
from treetrace.model.conditions import ALWAYS, MISSING, Condition, Test, all_of, features_in, not_true
from treetrace.model.notation import show_conjunct
from treetrace.model.tree import Node, Split

_JOINT = " and "
_GROUP = 16  # steps are grouped, and groups again, so that a record skips those far from its path


class _Steps(NamedTuple):
    """Text that is empty unless the record's end is numbered from `first` to `last`."""

    first: int
    last: int
    sql: Sql


class Trail:
    """`end_number` makes the expression for the number of the record's end, without its sign."""

    def __init__(self, ends: Ends, conditions: Conditions, end_number: Callable[[], Sql]) -> None:
        self._ends, self._holds, self._end_number = ends, conditions.holds, end_number

    def rule(self) -> Sql:
        ends = self._ends
        steps = [_Steps(ends.first(n) + 1, ends.last[n], self._step(n, n.split)) for n in ends.tree.nodes if n.split]
        while len(steps) > _GROUP:
            steps = [self._grouped(steps[start : start + _GROUP]) for start in range(0, len(steps), _GROUP)]
        joined = call("SUBSTR", self._grouped(steps).sql, whole(len(_JOINT) + 1))
        return call("COALESCE", call("NULLIF", joined, text("")), text("always"))

    def _grouped(self, steps: list[_Steps]) -> _Steps:
        parts = [
            case([(between(self._end_number(), whole(first), whole(last)), sql)], text(""))
            for first, last, sql in steps
        ]
        return _Steps(steps[0].first, max(step.last for step in steps), chained(exp.DPipe, parts))

    def _step(self, node: Node, split: Split) -> Sql:
        arms: list[Arm] = []
        if split.undecided is not None and split.fallback:
            arms.append((self._holds(split.undecided), _last_as_else([*self._entries(split, split.undecided)])))
        arms += [(self._holds(child.when), self._said(self._ends.rules.branch[child])) for child in node.children]
        if split.fallback:
            arms += self._entries(split, _unplaced(split))
        return _last_as_else(arms)

    def _entries(self, split: Split, reason: Condition) -> Iterator[Arm]:
        so_far = self._ends.rules.start.also(reason)
        for entry in split.fallback:
            yield self._holds(entry.when), self._worded(so_far.also(entry.when))
            if entry.when == ALWAYS:
                return
            so_far = so_far.also(not_true(entry.when))

    def _said(self, condition: Condition) -> Sql:
        return _clauses(self._ends.rules.start.also(condition).clauses)

    def _worded(self, rule: Conjunction) -> Sql:
        """Entries that were passed over may between them cover a feature's valid values, so that it is missing."""
        space = self._ends.tree.space
        tidied = [(clause, tidy(space, clause, {})) for clause in rule.clauses]
        return _clauses([short if short.operator == MISSING else clause for clause, short in tidied])


def _unplaced(split: Split) -> Condition:
    """Why no branch took a record. The proof leaves only one reason where the split reads one feature."""
    needed = features_in(*split.conditions())
    if len(needed) == 1:
        return Test(needed[0], MISSING)
    return all_of(not_true(child.when) for child in split.children)


def _clauses(clauses: list[Condition]) -> Sql:
    return text("".join(_JOINT + show_conjunct(clause) for clause in clauses))


def _last_as_else(arms: list[Arm]) -> Sql:
    """The record got past the split, so one of the arms holds."""
    return case(arms[:-1], arms[-1][1])
