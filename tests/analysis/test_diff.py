from collections import Counter
from functools import partial

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import oracle
from tests.analysis.grids import cells_of, feature_pairs, grid, mutants, routes, small_specs, split
from tests.support import chain, examine, tree_of
from treetrace.analysis.census import CensusJob
from treetrace.analysis.diff import diff
from treetrace.model.conditions import all_of
from treetrace.model.errors import TreetraceError
from treetrace.model.notation import show
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch

FEW = settings(max_examples=settings().max_examples // 2)


def tree(node, **features):
    return tree_of({"features": features, "tree": node} if features else {"tree": node}).structure


def listing(found):
    def rule(region):
        return show(all_of(found.joint.conditions[item] for item in region.items()))

    def prediction(tree, leaf):
        return leaf and tree.target.prediction(leaf.result)

    return [(rule(region), *map(prediction, found.trees, leaves)) for region, *leaves in found.differences]


def changes(old, new, records):
    return [(a.prediction, b.prediction) for a, b in zip(routes(old, records), routes(new, records), strict=True)]


def census(found, records):
    header = list(records[0])
    layout = Layout("test", ",", header, ",".join(header), {name: header.index(name) for name in found.joint.names})
    job = CensusJob(*found.trees, found.differences, layout, ReadOptions())
    job.process(Batch([""] * len(records), ",", [list(record.values()) for record in records]), 1)
    return job.result().regions


def check_examples(found):
    examples = [found.joint.example(difference.region) for difference in found.differences]
    assert changes(*found.trees, examples) == [(before, after) for _, before, after in listing(found)]


def check_partition(old, new, records):
    found = diff(old, new)
    regions = [(oracle.parse_condition(rule), before, after) for rule, before, after in listing(found)]
    counts = Counter()
    for record, change in zip(records, changes(old, new, records), strict=True):
        holding = [index for index, region in enumerate(regions) if oracle.truth(region[0], record)]
        assert [regions[index][1:] for index in holding] == [change] * (change[0] != change[1])
        counts.update(holding)
    assert census(found, records) == counts
    check_examples(found)


@FEW
@given(feature_pairs.flatmap(lambda names: st.tuples(small_specs(names), small_specs(names))))
def test_predictions_differ_if_and_only_if_a_record_lies_in_exactly_one_region(pair):
    check_partition(*(tree_of(spec).structure for spec in pair), grid(list(pair[0]["features"])))


@FEW
@given(small_specs(), st.integers(0, 5))
def test_so_too_for_a_small_edit(spec, choice):
    old = tree_of(spec).structure
    assert not diff(old, tree_of(spec).structure).differences
    for mutant in [mutant for _, mutant in zip(range(choice + 1), mutants(spec), strict=False)][-1:]:
        check_partition(old, mutant, grid(list(spec["features"])))


REDECLARED = {
    "x": [{"type": "float32"}, {"min": 0}, {"missing": [1]}, {"type": "float32", "max": 3, "missing": [7]}],
    "y": [{}, {"min": 0, "max": 20}, {"min": -1, "max": 10}],
    "f": [{"type": "number"}],
    "k": [{"type": "integer", "max": 5}],
    "region": [{"type": "category"}, {"levels": ["North", "South", "South East", "NA", "West"]}],
    "tag": [{"levels": ["a", "b", "c"]}, {"type": "category", "missing": ["d"]}],
}


@FEW
@given(st.sampled_from(list(REDECLARED)), st.data())
def test_records_are_placed_rightly_when_declarations_differ(name, data):
    first, second = (data.draw(small_specs((name, "flag"))) for _ in range(2))
    second = data.draw(st.sampled_from([first, second]))
    second = examine(second | {"features": second["features"] | {name: data.draw(st.sampled_from(REDECLARED[name]))}})
    old, new = tree_of(first).structure, second.tree
    assume(not second.errors and name in old.used_features and name in new.used_features)
    found = diff(old, new)
    check_examples(found)
    odd = {"y": ["-99", "15"], "region": ["West"], "k": ["-1"]}.get(name, [])
    readers = [side.readers[name] for side in found.joint.sides]
    cells = [cell for cell in [*cells_of(name), *odd] if any(not reader.read(cell).fault for reader in readers)]
    records = [{name: cell, "flag": flag} for cell in cells for flag in ("yes", "no", "")]
    counted = Counter()
    for position, count in census(found, records).items():
        counted[listing(found)[position][1:]] += count
    assert counted == Counter(change for change in changes(old, new, records) if change[0] != change[1])


def test_shape_and_spelling_do_not_matter():
    by_x = split(("x < 4", split(("y < 2", 1), ("y >= 2", 2))), ("x >= 4", split(("y < 2", 3), ("y >= 2", 4))))
    by_y = split(("y >= 2.0", split(("4 > x", "2.0"), ("otherwise", 4))), ("y < 2", split(("x < 4", 1), ("x >= 4", 3))))
    assert listing(diff(tree(by_x), tree(by_y))) == []


def halves(when, **more):
    return split((when, {"id": "a", "predict": 1}), ("otherwise", {"id": "b", "predict": 2}), **more)


@pytest.mark.parametrize(
    ("old", "new", "regions"),
    [
        (halves("x < 4"), halves("x <= 4"), [("x = 4", 2, 1)]),
        (halves("x < 4"), halves("x < 4.50"), [("4 <= x < 4.50", 2, 1)]),
        (halves("x < 4", fallback=[{"go": "a"}]), halves("x < 4", fallback=[{"go": "b"}]), [("x is missing", 1, 2)]),
        (halves("x < 4"), halves("x < 4", fallback=[{"go": "b"}]), [("x is missing", None, 2)]),
        (split(("x < 1", 1), ("1 <= x < 4", 1), ("x >= 4", 2)), split(("x < 4", 3), ("x >= 4", 2)), [("x < 4", 1, 3)]),
        (halves("c = North"), halves("c = north"), []),
        (halves("x is missing"), halves("x is missing or x < 4"), [("x < 4", 2, 1)]),
        (halves("x = yes or x is missing"), halves("x is missing"), [("x = yes", 1, 2)]),
        ({"predict": 1}, {"predict": 2}, [("always", 1, 2)]),
    ],
)
def test_regions(old, new, regions):
    assert listing(diff(tree(old), tree(new))) == regions


def test_a_changed_limit_or_marker_is_a_region():
    declared = partial(tree, halves("x < 4"))
    assert listing(diff(declared(x={"min": 0}), declared(x={"min": 1}))) == [("x < 1", 1, None)]
    assert listing(diff(declared(), declared(x={"missing": [-99]}))) == [("x = -99", 1, None)]
    dated = partial(tree, halves("x < 2020-01-01"))
    assert listing(diff(dated(), dated(x={"missing": ["1900-01-01"]}))) == [("x = 1900-01-01", 1, None)]


def test_no_word_or_date_that_means_missing_is_an_example():
    node = split(("day < 2020-01-01 and c != a", 1), ("otherwise", 2))
    old = tree(node, c={"missing": ["other"]}, day={"type": "date", "min": "1900-01-01", "missing": ["1900-01-01"]})
    check_examples(diff(old, tree({"predict": 0})))


@pytest.mark.parametrize("feature", [{"type": "integer"}, {"type": "category"}, {"missing": ["unknown"]}])
def test_declarations_that_cannot_be_reconciled_are_refused(feature):
    with pytest.raises(TreetraceError, match='The feature "x"'):
        diff(tree(halves("x = 4")), tree(halves("x = 4"), x=feature))


def test_it_stops_at_the_limit():
    old, new = tree_of(chain(20)).structure, tree({"predict": -1})
    assert [(len(found.differences), found.complete) for found in (diff(old, new, 5), diff(old, new, 22))] == [
        (5, False),
        (22, True),
    ]


def test_the_deepest_tree():
    old, new = chain(500), chain(500).replace("< 500", "< 501").replace(">= 500", ">= 501")
    assert listing(diff(tree_of(old).structure, tree_of(new).structure)) == [("500 <= x < 501", 0, 500)]
