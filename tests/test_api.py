import pickle
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treetrace
from tests.support import SPECS


@pytest.fixture(scope="module")
def claims():
    return treetrace.load(SPECS / "claim-cost.yaml")


@pytest.mark.parametrize("two", ["2", 2, 2.0, Decimal(2), np.int64(2), np.float32(2)])
def test_native_values_and_text_route_alike(claims, two):
    trace = claims.trace({"tenure": 3.5, "Prior Claims": two})
    assert (trace.row, trace.status, trace.leaf, trace.prediction) == (1, "ok", "4", 11800)
    assert [step.values for step in trace.path] == [{"tenure": 3.5}, {"prior_claims": 2}]
    assert [note.kind for note in trace.notes] == ["boundary"]


@pytest.mark.parametrize("nothing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "NA"])
def test_missing_values(claims, nothing):
    assert claims.trace({"tenure": nothing}).notes[0].kind == "missing"


@pytest.mark.parametrize("bad", [float("inf"), 10**400, True, [1], b"1", "1_0", -1], ids=lambda bad: type(bad).__name__)
def test_invalid_values(claims, bad):
    assert claims.trace({"tenure": bad}).notes[0].kind == "invalid"


@pytest.mark.parametrize("day", [date(2026, 7, 1), datetime(2026, 7, 1, 9), pd.Timestamp("2026-07-01")])
def test_dates(day):
    assert treetrace.load(SPECS / "shipping.yaml").trace({"weight": 30, "booked": day}).leaf == "freight"


def test_a_data_frames_rows():
    frame = pd.read_csv(SPECS / "churn.csv").assign(autopay=True)
    tree = treetrace.load(SPECS / "churn.yaml")
    assert [trace.leaf for trace in tree.route(frame.to_dict("records"))] == ["3", "5", "7", "5", "7"]
    assert tree.trace(frame.iloc[0]).probabilities == {"stay": 0.35, "churn": 0.65}


def test_route_is_lazy_and_numbers_its_rows(claims):
    traces = claims.route(iter(lambda: {"tenure": 9, "vehicle_age": 1}, None))
    assert [next(traces).row for _ in range(3)] == [1, 2, 3]


def test_a_tree_that_has_been_used_pickles(claims):
    record = {"tenure": 9, "vehicle_age": 1}
    assert claims.trace(record) == pickle.loads(pickle.dumps(claims)).trace(record)


def test_errors(write):
    with pytest.raises(treetrace.TreetraceError, match="No such file"):
        treetrace.load("nowhere.yaml")
    with pytest.raises(treetrace.SpecError) as raised:
        treetrace.load(write("a.yaml", "tree:\n  predcit: 1"))
    assert [(p.kind, p.line, p.column) for p in raised.value.problems] == [("schema", 2, 3)]
