"""fixtures/make.R wrote the models, and R's answers for them."""

import csv
import gzip
import random
import struct

import pytest

from tests.interop.importing import FIXTURES, imported, refusal
from treetrace.interop.models import read_model
from treetrace.interop.rpart import rds
from treetrace.model.errors import TreetraceError

with (FIXTURES / "answers.csv").open(encoding="utf-8") as file:
    ANSWERS = list(csv.DictReader(file))
HEADER = b"X\n" + struct.pack(">3i", 2, 0, 0)


def content(name):
    return (FIXTURES / f"{name}.rds").read_bytes()


def model(name):
    return imported(content(name), "model.rds")


@pytest.mark.parametrize("name", ["plain", "surrogates-0", "surrogates-1", "weighted", "parsnip", "caret"])
def test_answers_as_predict_does(name):
    for row, trace in zip(ANSWERS, model(name).route(ANSWERS), strict=True):
        assert trace.leaf == row[f"{name}.leaf"]
        if f"{name}.yes" in row:
            assert trace.prediction == row[f"{name}.prediction"]
            assert trace.probabilities["yes"] == pytest.approx(float(row[f"{name}.yes"]))
        else:
            assert trace.prediction == pytest.approx(float(row[f"{name}.prediction"]))


def test_types_counts_and_the_target_carry_over():
    tree = model("surrogates-1").structure
    assert (tree.target.name, tree.target.classes) == ("late", ("no", "a bit", "yes"))
    assert tree.root.result.n == sum(tree.root.result.counts.values()) == 150
    assert set(model("plain").structure.features["depot"].levels) == {"NA2", "North", "South East", "Île"}
    assert model("parsnip").structure.target.statistic == "rate"
    assert model("parsnip").structure.features["sent"].type == "date"


def test_carets_dates_indicators_and_bounds_apply():
    records = [{"sent": day, "urgent": flag} for day in ("1971-01-20", "1971-01-21") for flag in ("FALSE", "TRUE")]
    assert [trace.prediction for trace in model("bounded").route(records)] == [1, 4, 10, 14]
    assert [trace.prediction for trace in model("unbounded").route(records)] == [0, 4, 10, 14]
    assert model("bounded").structure.description == "Imported from rpart."


def test_a_class_that_the_model_does_not_record_is_stated():
    tree = model("seventies")
    assert [tree.trace({"start_date": day}).prediction for day in ("1971-01-20", "1971-01-21")] == [2, 12]
    assert "takes start_date for a Date" in tree.structure.description


def test_a_level_that_the_model_lacks_has_no_answer():
    assert model("plain").trace({"load": 3, "stops": 3, "depot": "Mars"}).status == "undetermined"


def test_an_expression_is_a_feature_of_that_name():
    assert model("logarithm").features == ("log(load)",)


def test_carets_indicator_columns_are_folded_back():
    assert set(model("caret").features) == {"load", "depot", "urgent"}


def test_either_byte_order_gives_the_same_tree():
    assert model("native") == model("plain")


def test_compact_vectors_and_marked_texts_are_read():
    counting, numerals, texts, ordered, call = rds.read_rds(content("values")).values
    assert counting.values == range(1, 10**9 + 1)
    assert list(numerals.values) == ["1.5", "1e+05", "123456", "1e-04", None]
    assert texts.values == ["é", "東", None]
    assert list(ordered.values) == [1, 2.5]
    assert list(call.part("b").values) == [2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (content("scaled"), "preProcess"),
        (content("forest"), '"randomForest", which is an ensemble'),
        (content("values"), "not an rpart tree"),
        (gzip.compress(b"RDX3\nX\n"), "saveRDS(fit"),
        (b"A\n3\n", "ascii = TRUE"),
        (gzip.compress(b"<PMML/>"), "not a file that saveRDS() wrote"),
        (content("weighted")[:-40], "damaged"),
        (content("plain")[:-40], "damaged"),
        (HEADER + struct.pack(">2i", 14, 2**31 - 1), "damaged"),
        (HEADER + struct.pack(">2i", 19, 1) * (rds.MAX_NESTING + 1), "nested past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name(data, cause):
    assert cause in refusal(data, "model.rds")


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(rds, "MAX_SPEC_BYTES", 1000)
    assert "past the limit" in refusal(content("weighted"), "model.rds")


@pytest.mark.parametrize("name", ["parsnip", "caret", "weighted"])
def test_a_changed_byte_gives_a_tree_or_a_clear_error(name):
    original, rng, refused = gzip.decompress(content(name)), random.Random(0), 0
    for _ in range(200):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
        try:
            read_model(bytes(data), "model.rds")
        except TreetraceError:
            refused += 1
    assert 0 < refused < 200
