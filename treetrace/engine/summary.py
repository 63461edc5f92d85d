"""What a run amounted to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from treetrace.engine.notes import cell_text
from treetrace.engine.routes import Route
from treetrace.model.conditions import features_in


class Cause(NamedTuple):
    """Why records were undetermined. `name` is a feature, a node's id for `undecided`, or empty."""

    kind: str
    name: str = ""
    reason: str = ""
    cure: str = ""


@dataclass
class Summary:
    records: int = 0
    blank_rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """Records by status, if it is not ok, and by kind of note."""
    causes: Counter[Cause] = field(default_factory=Counter)
    examples: dict[Cause, str] = field(default_factory=dict)
    unnamed: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Records by feature and level, for levels of an open set that the spec never names."""
    unnamed_are_partial: bool = False
    """There were too many such levels to keep, so their counts are lower bounds."""

    @classmethod
    def of(cls, shares: Iterable[tuple["Summary", int]]) -> "Summary":
        """The total of each process's summary and count of blank rows."""
        total = cls()
        for summary, blank_rows in shares:
            total.add(summary)
            total.blank_rows += blank_rows
        return total

    @property
    def undetermined(self) -> int:
        return self.counts["undetermined"]

    def count(self, route: Route, records: int) -> None:
        """Count what was out of the ordinary in so many records of one route."""
        findings = [decision.findings for decision in route.decisions if decision.findings]
        kinds = {crossing.kind for finding in findings for crossing in finding.crossings}
        kinds.update("spelling" for finding in findings if finding.respelt)
        for key in (*kinds, route.status):
            self.counts[key] += records
        if route.leaf is None:
            for cause, example in _causes(route):
                self.causes[cause] += records
                self.examples.setdefault(cause, example)

    def add(self, other: "Summary") -> None:
        self.records += other.records
        self.blank_rows += other.blank_rows
        self.counts += other.counts
        self.causes += other.causes
        self.unnamed += other.unnamed
        self.unnamed_are_partial |= other.unnamed_are_partial
        self.examples = other.examples | self.examples


def _causes(route: Route) -> list[tuple[Cause, str]]:
    findings = route.decisions[-1].findings if route.decisions else None
    if findings is None or route.end.split is None:
        return [(Cause("malformed"), "")]
    if findings.invalid:
        return [(Cause("invalid", name, why, cure), cell_text(cell)) for name, cell, why, cure in findings.invalid]
    if findings.undecided:
        return [(Cause("undecided", route.end.id), "")]
    needed = features_in(*route.end.split.conditions())
    return [(Cause("missing", name), "") for name in findings.missing if name in needed]
