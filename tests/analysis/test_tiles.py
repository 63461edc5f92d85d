from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import oracle
from tests.strategies import VALID, specs
from tests.support import SPECS, tree_of
from treetrace.analysis.tiles import End, Span, tiled_features, tiles
from treetrace.model.errors import TreetraceError


def holds(span, value):
    above = span.low is None or value > span.low.value or (value == span.low.value and span.low.is_closed)
    return above and (
        span.high is None or value < span.high.value or (value == span.high.value and span.high.is_closed)
    )


@settings(max_examples=60)
@given(st.sampled_from([("x",), ("k",), ("x", "y"), ("k", "day")]).flatmap(lambda f: specs(features=f, formulas=False)))
def test_each_value_lies_in_one_tile_and_reaches_its_leaf(spec):
    tree = tree_of(spec).structure
    assume(tree.required_features and tree.required_features == tree.used_features)
    names, found = tiled_features(tree), tiles(tree)
    for cells in product(*(VALID[name] for name in names)):
        values = [tree.space.axes[name].value(cell) for name, cell in zip(names, cells, strict=True)]
        (tile,) = (tile for tile in found if all(map(holds, tile.spans, values)))
        assert (tile.leaf and tile.leaf.id) == oracle.route(spec, dict(zip(names, cells, strict=True)))[0]


def test_values_that_another_feature_decides_have_no_leaf():
    tree = tree_of("""
    tree:
      undecided: x = 1
      fallback: [{when: z > 0, go: a}, {go: b}]
      branches: [{when: x < 1, id: a, predict: 1}, {when: x > 1, id: b, predict: 2}]
    """).structure
    at_one = Span(End("1", 1, True), End("1", 1, True))
    assert {tile.leaf for tile in tiles(tree) if tile.spans == (at_one,)} == {None}


@pytest.mark.parametrize(
    ("name", "reason"),
    [("titanic.yaml", "sex, a category"), ("claim-cost.yaml", "splits on 3"), ("loan-referral.json", "debt / income")],
)
def test_other_trees_are_refused_with_the_reason(name, reason):
    with pytest.raises(TreetraceError, match=reason):
        tiles(tree_of((SPECS / name).read_text("utf-8")).structure)
