import math
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from treetrace.model.axes import axis_for
from treetrace.model.features import Feature
from treetrace.records.cells import CellReader
from treetrace.records.numbers import NumberShortcut
from treetrace.records.options import ReadOptions


def read(cell, delimiter=",", options=None, named=(), **declared):
    """The value, or else the fault's words."""
    feature = Feature("x", **declared)
    reader = CellReader(axis_for(feature), feature.levels or named, ReadOptions(**options or {}), delimiter)
    fault = reader.read(cell).fault
    return f"fault: {fault.reason} {fault.cure}" if fault else reader.native(cell)


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        " 12 ": 12, "+1e3": 1000, ".5": 0.5, "007": 7, "−3": -3, "$1,200.50": 1200.5, "-$5": -5, "$-5": -5,
        "1 200,5": 1200.5, "1\u202f200": 1200, "900,25": 900.25, "0,125": 0.125, "1234,567": 1234.567,
        "1.200,50 €": 1200.5, "1,200,300": 1200300, "1.200.300": 1200300, "1'200.5": 1200.5, "12,34,567": 1234567,
        "(1,200.50)": -1200.5, "$ (5.00)": -5, "1,5E+03": 1500, "1.300": 1.3, "１２．５": 12.5,
    }.items(),
)  # fmt: skip
def test_a_number_with_one_meaning(cell, value):
    assert read(cell) == value


@pytest.mark.parametrize("cell", ["inf", "-nan", "1e999", "1_0", "0x10", "1,2,3", "12 34", "5 kg", "--1", "$", "10²"])
def test_not_a_number(cell):
    assert read(cell).startswith("fault: is not a")


def test_a_number_with_two_meanings_names_its_cure():
    for cell, delimiter in (("1,200", ","), ("1,200", ";"), ("1.300", ";"), ("$1,200", ","), ("1.300 €", "\t")):
        assert "--decimal" in read(cell, delimiter)
    assert [read("1,200", options={"decimal": mark}) for mark in ".,"] == [1200, 1.2]
    assert [read("1.300", ";", options={"decimal": mark}) for mark in ".,"] == [1.3, 1300]
    assert [read(cell, ";") for cell in ("0.300", "1.30", "1234.567")] == [0.3, 1.3, 1234.567]
    assert "fault" in read("1.5", options={"decimal": ","})
    assert "percentage" in read("12%")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25", "2024/3/25", "20240325", "25 March 2024", "March 25th, 2024", "25-Mar-2024", "25/03/2024",
        "3/25/2024", "25.03.2024", "2024-03-25 14:30:00", "2024-03-25T00:00:00Z", "Monday, 25 March 2024",
        "3/25/2024 1:05 PM", "2024-03-25T23:00:00-05:00", "2024-03-25 10:00:00+00",
    ],
)  # fmt: skip
def test_a_date_with_one_meaning(cell):
    assert read(cell, type="date") == "2024-03-25"


def test_a_date_with_two_meanings_names_its_cure():
    for cell in ("03/04/2024", "25/03/24", "45376", "2024-02-30", "2024-03-25 99:99"):
        assert "--date-format" in read(cell, type="date")
    assert read("03/04/2024", type="date", options={"date_format": "%d/%m/%Y"}) == "2024-04-03"
    assert read("03/04/2024 10:00", type="date", options={"date_format": "%d/%m/%Y"}) == "2024-04-03"
    assert read("03/03/2024", type="date") == "2024-03-03"


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "NULL", "#N/A", ".", "?", "None", "-99.0", "gone", None])
def test_missing(cell):
    assert read(cell, missing=("-99",), options={"missing": ("GONE",)}) is None


def test_a_named_level_is_not_missing():
    assert [read(cell, type="category", named=["NA"]) for cell in ("NA", "N/A", "None")] == ["NA", None, "None"]


def test_levels_match_loosely_only_where_one_fits():
    levels = ("Côte", "ab", "AB", "1")
    assert [read(c, type="category", levels=levels) for c in (" CO\u0302TE ", "ab", "1.0")] == ["Côte", "ab", "1"]
    assert "could be the level AB or ab" in read("Ab", type="category", levels=levels)
    assert "not a declared level" in read("Cote", type="category", levels=levels)
    assert read("1.0", type="category", named=["1"]) == "1.0"


@given(st.text("0125.,e -_", max_size=8), st.sampled_from([None, ".", ","]), st.sampled_from(",;"))
@example("1,200 ", None, ";")
@example("1,200e1", None, ";")
def test_the_shortcut_never_disagrees(cell, decimal, delimiter):
    with suppress(ValueError):
        quick = NumberShortcut(decimal, delimiter).reader(float_safe=False)(cell)
        assert math.isinf(quick) or quick == read(cell, delimiter, {"decimal": decimal})


def test_limits_and_types():
    assert "minimum" in read("-0.1", min="0") and "maximum" in read("11", max="10")
    assert "whole" in read("1.5", type="integer") and "finite" in read("1e39", type="float32")
    assert read("9007199254740993", type="integer") == 9007199254740993
    assert [read(cell, type="boolean") for cell in ("Y", "false", "1", "0.0")] == [True, False, True, False]
    assert [read(cell, type="float32") for cell in ("True", "FALSE")] == [1, 0]
