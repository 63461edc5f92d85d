from hypothesis import given
from hypothesis import strategies as st

from treetrace.model.sets import Intervals, Levels

POINTS = [None, *range(-1, 9)]
edges = st.sets(st.integers(0, 7)).map(sorted).map(tuple)
intervals = st.builds(Intervals, st.booleans(), edges, st.booleans())
levels = st.builds(Levels, st.booleans(), st.frozensets(st.integers(0, 7)), st.booleans())
pairs = st.tuples(intervals, intervals) | st.tuples(levels, levels)


def members(values):
    return {point for point in POINTS if point in values}


@given(pairs)
def test_operations_agree_with_python_sets(pair):
    a, b = pair
    assert members(a & b) == members(a) & members(b)
    assert members(a | b) == members(a) | members(b)
    assert members(a - b) == members(a) - members(b)
    assert members(~a) == set(POINTS) - members(a)
    assert bool(a) == bool(members(a))


@given(pairs)
def test_equal_sets_have_one_form(pair):
    a, b = pair
    assert (a & b) | (a - b) == a
