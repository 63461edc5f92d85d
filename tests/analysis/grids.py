"""Small random trees, every record that could tell them apart, and their mutants."""

import copy
import re
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

from hypothesis import strategies as st

from tests import strategies
from tests.support import examine
from treetrace.engine.router import Router
from treetrace.records.cells import RowReader
from treetrace.records.options import ReadOptions

_BETWEEN = {
    "x": ["-1.55", "-1.45", "-0.5", "0.15", "1.5", "2.495", "2.505", "4.5"],
    "y": ["-0.5", "1.5", "2.55", "9.5"],
    "k": ["4"],
    "f": ["0.05", "0.15", "1.85", "1.95", "2.5", "16777218"],
    "day": ["2024-12-31", "2025-01-02"],
}
_THRESHOLD = re.compile(r"(<=|>=|<|>|!=|=) (\d{4}-\d\d-\d\d|-?\d[\d.]*|low|mid|high)")
_FLIPPED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

feature_pairs = st.lists(st.sampled_from(list(strategies.FEATURES)), min_size=2, max_size=2, unique=True).map(tuple)


def split(*branches, **more):
    """A split as plain data, from pairs of a condition and a prediction or a node."""
    children = [{"when": when} | (to if isinstance(to, dict) else {"predict": to}) for when, to in branches]
    return {"branches": children} | more


def small_specs(features=None, depth=2):
    chosen = st.just(features) if features else feature_pairs
    return chosen.flatmap(lambda names: strategies.specs(depth=depth, formulas=False, features=names))


def cells_of(name):
    """A value on each threshold of `strategies` and between any two, and a missing one."""
    return [*strategies.VALID[name], *_BETWEEN.get(name, ()), ""]


def grid(names):
    return [dict(zip(names, cells, strict=True)) for cells in product(*map(cells_of, names))]


def routes(tree, records):
    """Of a model tree."""
    names = tree.used_features
    rows = RowReader(tree, {name: column for column, name in enumerate(names)}, ReadOptions())
    router = Router(tree, rows, lambda route: route, remarks=False)
    return router.route([[record.get(name, "") for name in names] for record in records], len(records))


def leaves(tree, records):
    return [route.leaf and route.leaf.id for route in routes(tree, records)]


def mutants(spec):
    """Each valid tree with a boundary flipped or a threshold moved: in one test, or all through one split."""
    for index, split in enumerate(_splits(spec)):
        found = [
            (place, match)
            for place, (owner, key) in enumerate(_places(split))
            for match in _THRESHOLD.finditer(owner[key])
        ]
        groups = [[item] for item in found]
        groups += [g for t in sorted({m[2] for _, m in found}) if len(g := [i for i in found if i[1][2] == t]) > 1]
        for group, move in product(groups, (0, 1, -1)):
            mutant = copy.deepcopy(spec)
            places = _places(_splits(mutant)[index])
            for place, match in reversed(group):
                owner, key = places[place]
                owner[key] = owner[key][: match.start()] + _altered(*match.groups(), move) + owner[key][match.end() :]
            if mutant != spec and not (examined := examine(mutant)).errors:
                yield examined.tree


def _altered(operator, threshold, move):
    if not move or threshold.isalpha():
        return f"{_FLIPPED.get(operator, operator)} {threshold}"
    if threshold.count("-") == 2:
        return f"{operator} {date.fromisoformat(threshold) + timedelta(move)}"
    return f"{operator} {Decimal(threshold) + Decimal(move).scaleb(Decimal(threshold).as_tuple().exponent)}"


def _splits(spec):
    nodes = [spec["tree"]]
    for node in nodes:
        nodes += node.get("branches", [])
    return [node for node in nodes if "branches" in node]


def _places(split):
    owners = [*split["branches"], *split.get("fallback", [])]
    return [(owner, "when") for owner in owners if "when" in owner] + [(split, "undecided")] * ("undecided" in split)
