"""The regions in which two trees differ, as text and as JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from treetrace.analysis.census import Census
from treetrace.analysis.diff import MAX_DIFFERENCES, MAX_STEPS, Diff, Difference
from treetrace.model.conditions import Subject
from treetrace.model.memo import Memo
from treetrace.model.notation import show, show_conjunct, show_subject
from treetrace.model.sets import ValueSet
from treetrace.model.tree import Node, Tree
from treetrace.records.header import Layout
from treetrace.render.json_text import to_json
from treetrace.render.results import result_text, with_commas
from treetrace.render.summary import details_text
from treetrace.render.text import Palette, labelled, paragraph, plural

_LABEL = len("Example  ")


class _Clause(NamedTuple):
    """What a region says of one feature, in each form that is printed. Many regions share one."""

    rank: int
    alone: str
    conjunct: str
    member: str
    """Of a JSON object."""
    setting: str


class DiffViews:
    """With a census, the regions with the most records come first."""

    def __init__(self, diff: Diff, census: Census | None) -> None:
        self._diff = diff
        self._census = census
        self._regions: list[tuple[Difference, int | None]] = [
            (difference, census.regions[position] if census else None)
            for position, difference in enumerate(diff.differences)
        ]
        self._regions.sort(key=lambda item: -(item[1] or 0))
        self._ranks = {name: rank for rank, name in enumerate(diff.joint.names)}
        self._clauses: dict[tuple[Subject, int], _Clause] = {}

    def json(self) -> Iterator[str]:
        """A region is put together from parts that are each encoded once."""
        census = self._census
        head = {
            "equivalent": not self._regions,
            "complete": self._diff.complete,
            "records": census and census.records,
            "differing": census and census.regions.total(),
        }
        yield f'{to_json(head)[:-1]}, "regions": ['
        old, new = self._diff.trees
        olds: Memo[Node | None, str] = Memo(lambda leaf: to_json(leaf and old.target.prediction(leaf.result)))
        news: Memo[Node | None, str] = Memo(lambda leaf: to_json(leaf and new.target.prediction(leaf.result)))
        typical = [_member(name, cell) for name, cell in self._diff.joint.example({}).items()]
        for index, (difference, records) in enumerate(self._regions):
            clauses, members = self._clauses_of(difference), typical.copy()
            for clause in clauses:
                members[clause.rank] = clause.member
            yield (
                f'{"," * (index > 0)}\n  {{"rule": {to_json(" ".join(_rule(clauses)))}, '
                f'"old": {olds[difference.old]}, "new": {news[difference.new]}, '
                f'"example": {{{", ".join(members)}}}, "records": {"null" if records is None else records}}}'
            )
        yield "\n" * bool(self._regions) + "]}\n"

    def text(self, paint: Palette) -> Iterator[str]:
        if not self._regions:
            yield "The trees are equivalent: they give every valid record the same prediction.\n"
        old, new = self._diff.trees
        olds: Memo[Node | None, str] = Memo(lambda leaf: labelled("Old", _result(old, leaf), "  ", _LABEL, paint))
        news: Memo[Node | None, str] = Memo(lambda leaf: labelled("New", _result(new, leaf), "  ", _LABEL, paint))
        for number, (difference, records) in enumerate(self._regions, 1):
            count = "" if records is None else f"  {plural(records, 'record')}"
            clauses = self._clauses_of(difference)
            rule = labelled("Rule", _rule(clauses), "  ", _LABEL, paint)
            settings = with_commas([clause.setting for clause in clauses]) or ["any record"]
            example = labelled("Example", settings, "  ", _LABEL, paint)
            title = paint(f"Region {number}", "bold")
            yield f"{title}{count}\n{rule}{olds[difference.old]}{news[difference.new]}{example}\n"

    def summary(self, layout: Layout | None) -> str:
        regions, census = plural(len(self._regions), "region"), self._census
        sentences = [f"The predictions differ in {regions}."] if self._regions else []
        if not self._diff.complete:
            limit = f"{MAX_DIFFERENCES:,} regions" if len(self._regions) == MAX_DIFFERENCES else f"{MAX_STEPS:,} steps"
            sentences.append(f"The comparison stopped at the limit of {limit}, so the list is not complete.")
        if census is None or layout is None:
            return paragraph(" ".join(sentences)) if sentences else ""
        sentences.append(
            f"The prediction changes for {census.regions.total():,} of {plural(census.records, 'record')}."
        )
        if outside := census.regions[None]:
            cause = "they have invalid values" + " or the list is cut short" * (not self._diff.complete)
            sentences.append(f"No region holds {outside:,} of those: {cause}.")
        old, new = (details_text(*pair, layout) for pair in zip(census.summaries, self._diff.trees, strict=True))
        details = old if old == new else "Old tree:\n" * bool(old) + old + "New tree:\n" * bool(new) + new
        return paragraph(" ".join(sentences)) + details

    def _clauses_of(self, difference: Difference) -> list[_Clause]:
        """Regions share their sets, and an id is far quicker to look up than a set."""
        known = self._clauses
        return sorted([known.get((n, id(s))) or self._clause(str(n), s) for n, s in difference.region.items()])

    def _clause(self, name: str, values: ValueSet) -> _Clause:
        joint = self._diff.joint
        condition, cell = joint.conditions[name, values], joint.cells[name, values]
        setting = f"{show_subject(name)} = {cell or '(missing)'}"
        clause = _Clause(self._ranks[name], show(condition), show_conjunct(condition), _member(name, cell), setting)
        return self._clauses.setdefault((name, id(values)), clause)


def _member(name: str, cell: str) -> str:
    return to_json({name: cell})[1:-1]


def _rule(clauses: list[_Clause]) -> list[str]:
    if len(clauses) < 2:
        return [clauses[0].alone if clauses else "always"]
    return [clauses[0].conjunct, *(f"and {clause.conjunct}" for clause in clauses[1:])]


def unit_warnings(old: Tree, new: Tree) -> str:
    """Cells and predictions are compared as they stand, which misleads if their unit has changed."""
    pairs = [
        (name, old.features[name].unit, new.features[name].unit) for name in old.used_features if name in new.features
    ]
    pairs += [("the target", old.target.unit, new.target.unit)]
    texts = [
        f'The unit of {name} was "{was}" and is "{now}".' for name, was, now in pairs if was and now and was != now
    ]
    if float(old.target.scale or 1) != float(new.target.scale or 1):
        texts.append(f"The target's scale was {old.target.scale or 1} and is {new.target.scale or 1}.")
    return paragraph(f"Warning: {' '.join(texts)} Numbers are compared as they stand.") if texts else ""


def _result(tree: Tree, leaf: Node | None) -> str:
    return result_text(tree.target, leaf.result) if leaf else "(undetermined)"
