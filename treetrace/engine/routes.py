"""A route, assembled from what the router reports. Records that fare alike share one."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from treetrace.engine.decisions import Decision
from treetrace.engine.notes import Note, decision_notes
from treetrace.logic.rules import Conjunction, RuleBook, fallback_condition
from treetrace.model.conditions import Condition, Subject, all_of
from treetrace.model.memo import Memo
from treetrace.model.tree import Node, Tree


class Step(NamedTuple):
    """One split passed. `condition` is the branch's or, for a fallback, what really happened."""

    node: Node
    to: Node
    condition: Condition
    by_fallback: bool
    remarks: frozenset[tuple[Subject, str]]
    """Each subject with a boundary, near or float32 note here, and that kind."""


class Explainer:
    """What the routes of one tree share."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.rules = RuleBook(tree)
        self.fallbacks: Memo[Decision, Condition] = Memo(self._fallback, size=10_000)

    def _fallback(self, decision: Decision) -> Condition:
        split, findings = decision.node.split, decision.findings
        assert split and findings and findings.entry is not None
        passed_over = fallback_condition(split, findings.entry, findings.undecided, findings.missing)
        return self.rules.start.also(all_of([passed_over, split.fallback[findings.entry].when])).condition


class Route:
    """`end` is the last node reached. `leaf` is the same, or None for an undetermined record."""

    def __init__(
        self,
        explainer: Explainer,
        end: Node,
        decisions: Sequence[Decision] = (),
        others: Sequence[Node | None] = (),
        malformed: Note | None = None,
    ) -> None:
        self.tree = explainer.tree
        self.end = end
        self.decisions = decisions
        self._explainer = explainer
        self._others = others
        self._malformed = malformed
        self._fallbacks = {d.node: d for d in decisions if d.findings and d.findings.entry is not None}
        is_placed = not malformed and (end.split is None or end in self._fallbacks)
        self.leaf = end if is_placed else None
        self.status = "undetermined" if not is_placed else "fallback" if self._fallbacks else "ok"

    @property
    def prediction(self) -> float | str | None:
        return self.tree.target.prediction(self.leaf.result) if self.leaf else None

    @property
    def prediction_text(self) -> str | None:
        """As typed in the spec."""
        return self.tree.target.text(self.leaf.result) if self.leaf else None

    @property
    def probabilities(self) -> dict[str, float] | None:
        return self.leaf.result.shares() if self.leaf else None

    @property
    def conjunction(self) -> Conjunction:
        rules, fallbacks = self._explainer.rules, self._fallbacks
        if not fallbacks:
            return rules.reaching(self.end)
        path = self.tree.path_to(self.end)
        first = path.index(next(iter(fallbacks)))
        rule = rules.reaching(path[first])
        for node, child in self._moves(path[first:]):
            rule = rule.also(self._explainer.fallbacks[fallbacks[node]] if node in fallbacks else rules.branch[child])
        return rule

    @cached_property
    def rule(self) -> str:
        return str(self.conjunction)

    @cached_property
    def steps(self) -> list[Step]:
        remarks = {
            decision.node: frozenset((c.test.subject, c.kind) for c in decision.findings.crossings)
            for decision in self.decisions
            if decision.findings
        }
        steps = []
        for node, child in self._moves(self.tree.path_to(self.end)):
            fallback = self._fallbacks.get(node)
            condition = self._explainer.fallbacks[fallback] if fallback else child.when
            steps.append(Step(node, child, condition, fallback is not None, remarks.get(node, frozenset())))
        return steps

    @cached_property
    def notes(self) -> list[Note]:
        if self._malformed:
            return [self._malformed]
        others = iter(self._others)
        notes = [note for d in self.decisions for note in decision_notes(self.tree, d, others, self.leaf)]
        # A cell that is read at several splits is misspelt only once.
        firsts = {note.text: note for note in reversed(notes) if note.kind == "spelling"}
        return [note for note in notes if firsts.get(note.text, note) is note]

    def _moves(self, path: list[Node]) -> list[tuple[Node, Node]]:
        """Each split and where it led. One that stopped the record led to itself."""
        return list(pairwise([*path, self.end] if self.end in self._fallbacks else path))
