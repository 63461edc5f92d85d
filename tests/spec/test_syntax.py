import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import LITERALS, conditions
from treetrace.model import conditions as model
from treetrace.model.notation import level_literal, show
from treetrace.spec.syntax import ConditionError, parse_condition


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("score ≥ 0.70", "score >= 0.70"),
        ("claims==0", "claims = 0"),
        ("0 <= x", "x >= 0"),
        ("10000 < mileage <= 18000", "10000 < mileage <= 18000"),
        ("5 > x >= -1e-3", "-1e-3 <= x < 5"),
        ("low < grade <= high", "low < grade <= high"),
        ("2024-01-01 <= start < 2024-03-01", "2024-01-01 <= start < 2024-03-01"),
        ("x ≤ −1.5 AND y ≠ 2 Or NOT z Is Missing", "(x <= -1.5 and y != 2) or z is not missing"),
        ("region in [North, “South East”, ‘Far West’,]", 'region in [North, "South East", "Far West"]'),
        ("name = 'O''Brien'", "name = 'O''Brien'"),
        ("`a``b (cm)` <= 5.45", "`a``b (cm)` <= 5.45"),
        ("age < 25 and (claims > 0 or not alert = yes)", "age < 25 and (claims > 0 or alert != yes)"),
        ("not (a < 1 or b in [x])", "a >= 1 and b not in [x]"),
        ("debt-0.4 * income>0", "debt - 0.4*income > 0"),
        ("2*a + b*3 <= 1", "2*a + 3*b <= 1"),
        ("debt/income <= 0.36", "debt / income <= 0.36"),
        ("a + b is missing", "a is missing or b is missing"),
        ("class = 3rd and notes = a-b", "class = 3rd and notes = a-b"),
        ("not never", "always"),
    ],
)
def test_each_form(typed, shown):
    assert show(parse_condition(typed)) == shown


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("x =< 1", 'Write "<="'),
        ("x < 1,000", "1200.5"),
        ("region = South East", "in quotes"),
        ("sepal length < 5", "backticks"),
        ("x < 1 && y < 2", 'Write "and"'),
        ("(x < 1", "never closed"),
        ('x = "a', "never closed"),
        ("1 < x > 2", "one way"),
        ("x = missing", "is missing"),
        ("x < 1 or otherwise", "stands alone"),
        ("a + b / c < 1", "ratio"),
        ("(" * 50_000 + "x < 1" + ")" * 50_000, "limit of 100"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_comes_with_its_cure(typed, advice):
    with pytest.raises(ConditionError, match=advice):
        parse_condition(typed)


@given(conditions(list(LITERALS)))
def test_what_is_shown_parses_back(text):
    condition = parse_condition(text)
    assert parse_condition(show(condition)) == condition


@given(st.text(min_size=1), st.text())
def test_any_name_and_level_can_be_written(name, level):
    test = model.Test(name, "=", (level_literal(level),))
    assert parse_condition(show(test)) == test


WORDS = [*"()[],`\"'“”<>=!*/+-x1. ", " and ", " or ", "not ", " in ", " is ", "missing", "1e9", "≤", "\n"]


@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join) | st.text())
def test_any_text_parses_or_is_refused_in_our_words(text):
    try:
        condition = parse_condition(text)
    except ConditionError as error:
        assert 0 <= error.offset <= len(text)
    else:
        assert show(parse_condition(show(condition))) == show(condition)
