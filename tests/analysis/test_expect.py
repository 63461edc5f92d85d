from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.grids import split
from tests.support import tree_of
from treetrace.analysis.expect import Expectation
from treetrace.records.options import ReadOptions


def expectation(*predictions):
    return Expectation(
        tree_of({"tree": split(("x < 1", predictions[0]), ("otherwise", predictions[1]))}).structure, ReadOptions()
    )


NUMBERS, CLASSES = expectation(1, 2), expectation("Stay", "1")


@pytest.mark.parametrize(
    ("prediction", "agreeing", "disagreeing"),
    [
        ("11.3333", ["11.33", "11", " 11.33330", "11,3", "1.13e1"], ["11.34", "11.30", "11.33333", "12", "", "junk"]),
        ("11800", ["11800.00", "$11,800.00", "1.2E+04", "11 800"], ["11801", "1.20E+04", "12000", "-11800"]),
        ("0.004", ["0", "0.00", "4e-3", ".004"], ["0.000", "0.01", "0.00e-3"]),
        ("2.5", ["2", "3"], ["2.0"]),
        ("0.3", ["0.30000000000000004", "0.29999999999999999"], ["0.300000000001"]),
        (None, ["", "NA"], ["0", "junk"]),
    ],
)
def test_numbers_agree_to_the_digits_shown(prediction, agreeing, disagreeing):
    assert [cell for cell in agreeing + disagreeing if NUMBERS.agrees(prediction, cell)] == agreeing


def test_classes_match_as_levels_do():
    assert [cell for cell in ("Stay", " stay", "STAY", "stays", "1", "") if CLASSES.agrees("Stay", cell)] == [
        "Stay",
        " stay",
        "STAY",
    ]
    assert CLASSES.agrees("1", "1.0")


@given(st.decimals(-(10**6), 10**6, places=6), st.integers(0, 6))
def test_a_rounded_score_agrees_and_two_units_off_does_not(prediction, places):
    unit = Decimal(1).scaleb(-places)
    rounded = prediction.quantize(unit)
    assert NUMBERS.agrees(f"{prediction:f}", f"{rounded:f}")
    assert not NUMBERS.agrees(f"{prediction:f}", f"{rounded + 2 * unit:f}")
