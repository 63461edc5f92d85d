"""Random specs, and records that sit on and beside their thresholds."""

import re
from itertools import count

from hypothesis import strategies as st

FEATURES = {
    "x": {"type": "number"},
    "y": {"type": "number", "min": -1, "max": 10, "missing": [-99]},
    "k": {"type": "integer", "min": 0},
    "f": {"type": "float32"},
    "day": {"type": "date"},
    "flag": {"type": "boolean"},
    "region": {"levels": ["North", "South", "South East", "NA"]},
    "grade": {"levels": ["low", "mid", "high"], "ordered": True},
    "tag": {"type": "category"},
}
LITERALS = {
    "x": ["-1.5", "0", "0.1", "1", "2.50", "4"],
    "y": ["0", "1", "2.5", "10"],
    "k": ["0", "1", "2", "2.5", "5"],
    "f": ["0.1", "1.9", "2", "16777217"],
    "day": ["2024-02-29", "2024-03-01", "2025-01-01"],
    "flag": ["yes", "no"],
    "region": ["North", "South", '"South East"', "NA"],
    "grade": ["low", "mid", "high"],
    "tag": ["a", "b", "c"],
    "0.1*x + 0.2*y": ["0.3", "0"],
    "y - x": ["0", "1.5"],
    "x / k": ["0.5", "2"],
}
VALID = {
    "x": ["-2", "-1.5", "-0", "0.05", "0.1", "0.10000000000000002", "1", "1.0", "2.5", "3", "4", "4e0", "7"],
    "y": ["-1", "0", "0.5", "1", "2.5", "2.4999999999999996", "9", "10"],
    "k": ["0", "1", "2", "3", "2.0", "5", "6"],
    "f": ["0", "0.1", "0.10000000149011612", "1.9", "1.90000001", "1.9000002", "2", "16777216", "16777217", "2e7"],
    "day": ["2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02", "2025-01-01", "2030-06-01"],
    "flag": ["yes", "no", "TRUE", "0"],
    "region": ["North", "South", "South East", "NA"],
    "grade": ["low", "mid", "high"],
    "tag": ["a", "b", "c", "d"],
}
INVALID = {
    "x": ["junk", "inf", "-Infinity", "1_0", "1e999", "+nan"],
    "y": ["-1.5", "11"],
    "k": ["-1", "1.5"],
    "f": ["1e39"],
    "day": ["2024-02-30", "03/04/2024"],
    "flag": ["maybe"],
    "region": ["West"],
    "grade": ["top"],
    "tag": [],
}
_UNORDERED = ("flag", "region", "tag")


@st.composite
def tests(draw, subjects):
    subject = draw(st.sampled_from(subjects))
    literals = st.sampled_from(LITERALS[subject])
    orderings = [] if subject in _UNORDERED else ["<", "<=", ">", ">="] * 3
    operator = draw(st.sampled_from([*orderings, "=", "!=", "in", "not in", "is missing", "is not missing"]))
    if operator.endswith("missing"):
        return f"{subject} {operator}"
    if operator.endswith("in"):
        return f"{subject} {operator} [{', '.join(draw(st.lists(literals, min_size=1, max_size=3, unique=True)))}]"
    return f"{subject} {operator} {draw(literals)}"


def conditions(subjects):
    def compound(parts):
        joined = st.tuples(parts, st.sampled_from(["and", "or"]), parts).map(lambda p: "({} {} {})".format(*p))
        return joined | parts.map("not {}".format)

    return st.one_of(tests(subjects), tests(subjects), st.recursive(tests(subjects), compound, max_leaves=4))


@st.composite
def specs(draw, depth=3, formulas=True, fallbacks=True, complete=True, features=tuple(FEATURES)):
    """A spec as plain data. Unless `complete` is off, it has no gap or overlap; it may have warnings."""
    usable = [s for s in LITERALS if s in features or (formulas and {*re.findall("[a-z]+", s)} <= {*features})]
    subjects = draw(st.lists(st.sampled_from(usable), min_size=1, max_size=4, unique=True))
    condition, ids = conditions(subjects), count(1)

    def whens():
        first, second = draw(condition), draw(condition)
        if not complete and draw(st.booleans()):
            return [first, second, *draw(st.lists(condition, max_size=1))]
        shapes = [[first, "otherwise"], [first, f"not {first}"], [first, f"not {first} and {second}", "otherwise"]]
        return draw(st.sampled_from(shapes))

    def node(levels, is_root=False):
        made = {"id": f"n{next(ids)}", "predict": draw(st.integers(0, 3))}
        if levels == 0 or (not is_root and draw(st.integers(0, 3)) == 0):
            return made
        made["branches"] = [{"when": when} | node(levels - 1) for when in whens()]
        if fallbacks and draw(st.integers(0, 3)) == 3:
            made["undecided"] = draw(condition)
        if fallbacks and draw(st.booleans()):
            go = st.sampled_from([*(child["id"] for child in made["branches"]), "stop"])
            entry = st.fixed_dictionaries({"go": go}, optional={"when": condition})
            made["fallback"] = draw(st.lists(entry, min_size=1, max_size=3))
        return made

    return {"features": {name: FEATURES[name] for name in features}, "tree": node(depth, is_root=True)}


def records(spec, missing=True, invalid=False):
    """One record, as a dict of cells."""

    def cells(name):
        odd = ["", ""] * missing + (INVALID[name][:] if invalid else [])
        return st.sampled_from(VALID[name] * 2 + odd)

    return st.fixed_dictionaries({name: cells(name) for name in spec["features"]})


@st.composite
def specs_with_records(draw, most=12, invalid=True, **options):
    spec = draw(specs(**options))
    return spec, draw(st.lists(records(spec, invalid=invalid), min_size=most // 2, max_size=most))


tests.__test__ = False
