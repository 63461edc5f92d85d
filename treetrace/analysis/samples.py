"""Bounded samples of a file's records. Each is the same however the file was shared among processes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from treetrace.engine.notes import Note
from treetrace.engine.router import Router
from treetrace.engine.routes import Explainer, Route
from treetrace.model.tree import Tree
from treetrace.records.cells import RowReader
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions

KINDS = ("undetermined", "boundary", "fallback", "ok")
"""In order of interest to a reviewer."""
_SPACING = {"undetermined": 1, "boundary": 1, "fallback": 3, "ok": 3}  # the first two get three times the room
_LONGEST_LABEL = 100
_LONGEST_RECORD = 20_000
_GOLDEN = 0x9E3779B1
_MALFORMED = Note("malformed", None, "The record has more or fewer cells than the header.")


class Kept(NamedTuple):
    """A record without the columns that the tree does not read. A malformed one has nothing: it may be shifted."""

    row: int
    label: str
    cells: tuple[str, ...] | None
    truth: str = ""


class TracedRecord(NamedTuple):
    """`cells` are by feature. `row` is 0 for a record that is not from a file."""

    row: int
    label: str
    cells: dict[str, str]
    route: Route

    def value(self, name: str) -> str:
        return self.cells.get(name, "").strip() or "(missing)"


def kind_of(route: Route) -> str:
    if route.leaf is None:
        return "undetermined"
    crossings = (crossing for d in route.decisions if d.findings for crossing in d.findings.crossings)
    return "boundary" if any(crossing.kind == "boundary" for crossing in crossings) else route.status


class Keeper:
    """Cuts rows down to what may be shown, and traces them again later. The label is that of `route`."""

    def __init__(self, tree: Tree, layout: Layout, options: ReadOptions) -> None:
        self._tree = tree
        self._names = [name for name in tree.used_features if name in layout.columns]
        self._columns = [layout.columns[name] for name in self._names]
        self._has_label = layout.has_label
        self.rows = RowReader(tree, {name: i for i, name in enumerate(self._names)}, options, layout.delimiter)
        """Reads the cells of a `Kept`."""

    def keep(self, row: int, cells: Sequence[str], is_malformed: bool = False, truth: str = "") -> Kept:
        label = cells[0] if self._has_label and not is_malformed else ""
        label = label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"
        return Kept(row, label, None if is_malformed else tuple(cells[index] for index in self._columns), truth)

    def trace(self, records: Iterable[Kept]) -> list[TracedRecord]:
        router: Router[Route] = Router(self._tree, self.rows, lambda route: route)
        malformed = Route(Explainer(self._tree), self._tree.root, malformed=_MALFORMED)
        return [
            TracedRecord(row, label, {}, malformed)
            if cells is None
            else TracedRecord(row, label, dict(zip(self._names, cells, strict=True)), router.route([cells], 1)[0])
            for row, label, cells, _ in records
        ]


def is_small(record: Kept) -> bool:
    """A sample passes over a record of enormous cells, so that its memory has a bound."""
    return len(record.truth) + sum(map(len, record.cells or ())) <= _LONGEST_RECORD


class Stratum:
    """The records of one kind that end at one node. `room` is how many more are worth offering."""

    __slots__ = ("kind", "node", "room")

    def __init__(self, kind: str, node: str, room: int) -> None:
        self.kind, self.node, self.room = kind, node, room


class Offer(NamedTuple):
    kind: str
    node: str
    record: Kept


class TraceSample:
    """Every stratum's first record, then every one's second, and so on, so that rare routes are sure of a place."""

    def __init__(self, size: int) -> None:
        self.offers: list[Offer] = []
        self._size = size
        self._strata: dict[tuple[str, str], Stratum] = {}
        self._turns = dict.fromkeys(KINDS, size)
        self._next_pruning = len(KINDS) * size

    def stratum(self, route: Route) -> Stratum:
        kind, node = key = kind_of(route), route.end.id
        return self._strata.setdefault(key, Stratum(kind, node, self._turns[kind]))

    def offer(self, stratum: Stratum, record: Kept) -> None:
        """Rows must come in order."""
        if is_small(record):
            stratum.room -= 1
            self.offers.append(Offer(stratum.kind, stratum.node, record))
            if len(self.offers) > self._next_pruning:
                self._prune()

    def _prune(self) -> None:
        ranked = {kind: _in_turn(self.offers, kind)[: self._size] for kind in KINDS}
        self.offers = [offer for entries in ranked.values() for _, offer in entries]
        self._next_pruning = len(self.offers) + 2 * self._size
        # A later row loses every tie, so it must come in an earlier turn than the last one kept.
        self._turns.update((kind, entries[-1][0]) for kind, entries in ranked.items() if len(entries) == self._size)
        held = Counter((offer.kind, offer.node) for offer in self.offers)
        for key, stratum in self._strata.items():
            stratum.room = max(0, self._turns[stratum.kind] - held[key])


def best_offers(offers: Sequence[Offer], size: int) -> list[Kept]:
    """The most deserving first, so that any beginning of the list is a fair sample too."""
    places = [
        (place * _SPACING[kind], rank, offer.record)
        for rank, kind in enumerate(KINDS)
        for place, (_, offer) in enumerate(_in_turn(offers, kind))
    ]
    return [record for _, _, record in sorted(places)[:size]]


def _in_turn(offers: Sequence[Offer], kind: str) -> list[tuple[int, Offer]]:
    turns: Counter[str] = Counter()
    entries = []
    for offer in sorted((offer for offer in offers if offer.kind == kind), key=lambda offer: offer.record.row):
        entries.append((turns[offer.node], offer))
        turns[offer.node] += 1
    return sorted(entries, key=lambda entry: entry[0])


class EvenSample:
    """Records from all over the file: those whose scrambled row numbers are lowest."""

    def __init__(self, size: int) -> None:
        self.records: list[Kept] = []
        self._size = size
        self._bar = 2**32

    def wanted(self, rows: range) -> list[int]:
        bar = self._bar
        return [row for row in rows if row * _GOLDEN & 0xFFFFFFFF < bar]

    def add(self, records: Iterable[Kept]) -> None:
        self.records += filter(is_small, records)
        if len(self.records) > 2 * self._size:
            self.records = evenly(self.records, self._size)
            self._bar = max(map(_scrambled, self.records))


def evenly(records: Iterable[Kept], size: int) -> list[Kept]:
    return sorted(records, key=_scrambled)[:size]


def _scrambled(record: Kept) -> int:
    return record.row * _GOLDEN & 0xFFFFFFFF
